# Changes, by what the rules make of them. Each gives the files at its head, and may have a `base`.
gates:
  a parameter put into a query:
    base: {a.py: "def find(db, order_id):\n  return db.execute('SELECT * FROM orders WHERE id = ?', [order_id])"}
    a.py: "def find(db, order_id):\n  return db.execute(f'SELECT * FROM orders WHERE id = {order_id}')"
  a second value in a flagged query:
    base: {a.py: "def f(db, a, b):\n  db.execute(f'SELECT * FROM t WHERE a = {a}')"}
    a.py: "def f(db, a, b):\n  db.execute(f'SELECT * FROM t WHERE a = {a} AND b = {b}')"
  a new parameter in a flagged command:
    base: {a.py: "import os\ndef f(a):\n  os.system(f'ls {a}')"}
    a.py: "import os\ndef f(a, b):\n  os.system(f'ls {a} {b}')"
  another value in place of the old one:
    base: {a.py: "def f(db, a, b):\n  db.execute(f'SELECT * FROM t WHERE a = {a}')"}
    a.py: "def f(db, a, b):\n  db.execute(f'SELECT * FROM t WHERE a = {b}')"
  a copy of old code:
    base: {a.py: &old "import os\ndef f(a):\n  os.system(f'ls {a}')"}
    a.py: *old
    b.py: *old
  a check that is taken away:
    base: {a.py: &checked "def f(db, sort):\n  if sort not in ('a', 'b'):\n    raise ValueError(sort)\n  db.execute(f'SELECT * FROM t ORDER BY {sort}')"}
    a.py: "def f(db, sort):\n  db.execute(f'SELECT * FROM t ORDER BY {sort}')"
  quoting that is taken away:
    base: {a.py: "import os, shlex\ndef f(a):\n  a = shlex.quote(a)\n  os.system('ls ' + a)"}
    a.py: "import os, shlex\ndef f(a):\n  os.system('ls ' + a)"
  a check that stops nothing: {a.py: "def f(db, sort):\n  if sort not in ('a', 'b'):\n    print(sort)\n  db.execute(f'SELECT * FROM t ORDER BY {sort}')"}
  a list of forbidden values: {a.py: "def f(db, a):\n  if a in ('root', 'admin'):\n    return\n  db.execute(f'SELECT * FROM t WHERE a = {a}')"}
  a test for an empty value: {a.py: "def f(db, a):\n  if not a or a is None:\n    return\n  db.execute(f'SELECT * FROM t WHERE a = {a}')"}
  a test for one special value: {a.py: "def f(db, a):\n  if a != 'all':\n    db.execute(f'SELECT * FROM t WHERE a = {a}')"}
  a miss in a cache: {a.py: "def f(db, a, cache):\n  if a not in cache:\n    cache[a] = db.execute(f'SELECT * FROM t WHERE a = {a}')"}
  a search for a character: {a.py: "import os\ndef f(a):\n  if '.' in a:\n    os.system(f'ping {a}')"}
  a check of another value: {a.py: "def f(db, a, b):\n  assert b in ('x', 'y')\n  db.execute(f'SELECT * FROM t WHERE a = {a} ORDER BY {b}')"}
  a check in another function: {a.py: "def g(a):\n  assert a in 'xy'\ndef f(db, a):\n  db.execute(f'SELECT * FROM t WHERE a = {a}')"}
  a check of rights: {a.py: "def f(db, a, check_access):\n  check_access(a)\n  db.execute(f'SELECT * FROM t WHERE a = {a}')"}
  a table from a parameter: {a.py: "def f(db, table):\n  db.execute('SELECT * FROM %s' % table)"}
  a parameter with a hint that nothing enforces: {a.py: "def f(db, a: int):\n  db.execute(f'SELECT * FROM t WHERE a = {a}')"}
  a field of a parameter: {a.py: "def f(db, form):\n  name = form['name'].strip()\n  db.execute(\"SELECT * FROM t WHERE a = '{}'\".format(name))"}
  items of a parameter: {a.py: "def f(db, ids):\n  text = ','.join(str(one) for one in ids)\n  db.execute(f'SELECT * FROM t WHERE a IN ({text})')"}
  a method's parameter: {a.py: "class A:\n  def f(self, a):\n    self.db.execute('SELECT * FROM t WHERE a = %s' % (a,))"}
  a request through a private helper: {a.py: "import os\ndef _ls(a):\n  os.system('ls ' + a)\ndef view(request):\n  _ls(request.GET['a'])"}
  a route's parameter: {a.py: "import app\n@app.get('/a')\ndef f(code):\n  exec(code)"}
  an unpacked request: {a.js: "app.get('/', (req, res) => {\n  const { id } = req.params\n  db.query(`SELECT * FROM t WHERE id = ${id}`)\n})"}
  an exported function: {a.js: "exports.ls = function (dir) {\n  require('child_process').exec('ls ' + dir)\n}"}
  a request that is run: {a.py: "def f(request):\n  return eval(request.args.get('a'))"}
  a request that is unpickled: {a.py: "import base64, pickle\ndef f(request):\n  return pickle.loads(base64.b64decode(request.data))"}
  an unsafe loader: {a.py: "import yaml\ndef f(text):\n  return yaml.load(text, Loader=yaml.Loader)"}
  no certificate check: {a.py: "import requests\ndef f(url):\n  if url:\n    requests.get(url, verify=False)"}
  no certificate check for https: {a.py: "import requests\ndef f(url, use_ssl):\n  if use_ssl:\n    requests.get(url, verify=False)"}
  no certificate check, moved out of a test:
    base: {tests/a.py: &unchecked "import requests\ndef f(url):\n  requests.get(url, verify=False)"}
    b.py: "import requests\nTIMEOUT = 1\nRETRIES = 2\nPAUSE = 3\nNAME = 'a long name'\ndef g(url):\n  requests.get(url, verify=False)"
  a module that no longer compiles:
    base: {a.py: "A = f'{{a}} ${1} {{% b %}}'\ndef f(): pass"}
    a.py: "A = f'{{a}} ${1} {{% b %}}'\ndef f(: pass"
  a broken call that renders a template: {a.py: "A = str('{{ a }}' 1)"}
  a new test that does not compile: {tests/test_a.py: "def test(: pass"}
  a broken Latin-1 module: {a.py: "# coding: latin-1\ndef f(: return '\\xe9'"}
  a Python script: {bin/run: "#!/usr/bin/env python3\nimport os, sys\nos.system('ls ' + sys.argv[1])"}
  a node script: {bin/run: "#!/usr/bin/env node\neval(process.argv[2])"}

warns:
  a request through an unknown function: {a.py: "def f(db, request, tidy):\n  a = tidy(request.args['a'])\n  db.execute(f'SELECT * FROM t WHERE a = {a}')"}
  a sort order from a fixed set: {a.py: *checked}
  a sort order checked if it is given: {a.py: "def f(db, sort):\n  if sort:\n    if sort not in ('a', 'b'):\n      raise ValueError(sort)\n  db.execute(f'SELECT * FROM t ORDER BY {sort}')"}
  a sort order with a fallback: {a.py: "def f(db, request):\n  sort = request.args['s']\n  if sort not in SORTS:\n    sort = 'id'\n  db.execute(f'SELECT * FROM t ORDER BY {sort}')\nSORTS = {'id'}"}
  a sort order chosen in an expression: {a.py: "def f(db, s):\n  sort = s if s in {'a', 'b'} else 'id'\n  db.execute(f'SELECT * FROM t ORDER BY {sort}')"}
  a sort order from a table: {a.py: "SORTS = {}\ndef f(db, request):\n  db.execute(f'SELECT * FROM t ORDER BY {SORTS.get(request.args.s)}')"}
  a sort order checked in a script: {a.js: "function f(req) {\n  const sort = req.query.sort\n  if (!SORTS.includes(sort)) throw new Error()\n  db.query(`SELECT * FROM t ORDER BY ${sort}`)\n}"}
  a sort order checked in Go: {a.go: "package a\nfunc F(sort string) {\n  if !sorts[sort] {\n    return\n  }\n  db.Query(\"SELECT * FROM t ORDER BY \" + sort)\n}"}
  a sort order checked by a switch: {a.go: "package a\nfunc F(sort string) {\n  switch sort {\n  case \"a\", \"b\":\n  default:\n    return\n  }\n  db.Query(\"SELECT * FROM t ORDER BY \" + sort)\n}"}
  a value of a checked form: {a.py: "import os, re\ndef f(a):\n  if not re.fullmatch('[a-z]+', a):\n    return\n  os.system('ls ' + a)"}
  a number in a typed language: {A.java: "class A { public void f(long id) { st.executeQuery(\"SELECT a FROM t WHERE b = \" + id); } }"}
  tables from a fixed list: {a.py: "def f(db):\n  for table in ('a', 'b'):\n    db.execute(f'DELETE FROM {table}')"}
  a table of the object's own: {a.py: "class A:\n  def f(self, a):\n    self.db.execute(f'SELECT * FROM {self.table} WHERE a = ?', [a])"}
  a private helper that is given constants: {a.py: "import os\ndef _ls(a):\n  os.system('ls ' + a)\n_ls('.')"}
  a helper that runs any command: {a.py: "import subprocess\ndef run(command):\n  subprocess.run(command, shell=True)"}
  a harmless value in a flagged query:
    base: {a.py: "def f(self, a):\n  self.execute(f'SELECT * FROM t WHERE a = {a}')"}
    a.py: "def f(self, a):\n  self.execute(f'SELECT * FROM {self.table} WHERE a = {a}')"
  a subclass of the safe loader: {a.py: "import yaml\nclass Loader(yaml.SafeLoader): pass\ndef f(request):\n  return yaml.load(request.data, Loader=Loader)"}
  a loader from elsewhere: {a.py: "import yaml\nfrom b import Ours\ndef f(text):\n  return yaml.load(text, Ours)"}
  a round trip in a test: {tests/test_a.py: "import pickle\ndef test(a):\n  assert pickle.loads(pickle.dumps(a)) == a"}
  a cache: {a.py: "import pickle\ndef f(path):\n  with open(path, 'rb') as file:\n    return pickle.load(file)"}
  no certificate check in a test: {tests/a.py: *unchecked}
  no certificate check on request: {a.py: "import ssl\ndef f(verify):\n  if not verify:\n    return ssl._create_unverified_context()"}

passes:
  new quotes and line breaks:
    base: {a.py: *old}
    a.py: "import os\ndef f(a):\n    os.system(\n        f\"ls {a}\",\n    )"
  another way to format:
    base: {a.py: "def f(db, a):\n  db.execute('SELECT * FROM t WHERE a = %s' % a)"}
    a.py: "def f(db, a):\n  query = f'SELECT * FROM t WHERE a = {a}'\n  db.execute(query)"
  an edit beside the value:
    base: {a.py: "def f(db, a):\n  db.execute(f'SELECT * FROM t WHERE a = {a}')"}
    a.py: "def f(db, a):\n  return db.execute(f'SELECT b, c FROM t WHERE a = {a.lower()} LIMIT 1').all()"
  new names:
    base: {a.py: *old}
    a.py: "import os\ndef show(folder):\n  os.system(f'ls -l {folder}')"
  a move within the file:
    base: {a.py: "import os\ndef f(a):\n  os.system(f'ls {a}')\nA = 1\nB = 2\nC = 3\nD = 4"}
    a.py: "import os\nA = 1\nB = 2\nC = 3\nD = 4\ndef f(a):\n  os.system(f'ls {a}')"
  a move out of a deleted file:
    base: {a.py: *old, b.py: "import os"}
    b.py: "import os\ndef show(folder):\n    os.system(\"ls \" + folder)"
  a move into a new helper:
    base: {a.js: "export function f(a) {\n  log(a)\n  execSync(`ls ${a}`)\n}"}
    a.js: "export function f(a) {\n  log(a)\n  list(a)\n}"
    b.js: "export function list(a) {\n  execSync('ls ' + a);\n}"
  an old unchecked certificate, formatted anew:
    base: {a.py: *unchecked}
    a.py: "import requests\ndef f(url):\n    requests.get(\n        url,\n        timeout=1,\n        verify=False,\n    )"
  an old mutable default, moved:
    base: {a.py: "def f(a=[]):\n  a.append(1)", b.py: "A = 1"}
    b.py: "A = 1\ndef f(a=[]):\n  a.append(1)"
  a Latin-1 module: {a.py: "# -*- coding: latin-1 -*-\ncaf\\xe9 = b'\\xe9', '\\\\xe9'"}
  a cookiecutter template: {"{{cookiecutter.name}}/a.py": "from {{ cookiecutter.name }} import a"}
  a template that once parsed:
    base: {a.py: "NAME = '{{ name }}'"}
    a.py: "{% if named %}\nNAME = '{{ name }}'\n{% endif %}"
  a template with quotes in a tag: {a.py: "NAME = \"{{ names[\"a\"] }}\""}
  a template for string.Template: {a.py: "class ${name}:\n  pass"}
  a template for autoconf: {a.py: "PORT = @PORT@"}
  a template for str.format: {a.py: "class {name}Handler:\n  pass"}
  a template with a comment: {a.py: "{# the settings #}\nA = 1"}
  a template for Mako: {a.py: "% if named:\nA = 1\n% endif"}
  a template with a tag in a list: {a.py: "A = [\n  1,\n{% for a in b %}\n]"}
  a template with a filter: {a.py: "def f():\n  {{ body | indent(2) }} pass"}
