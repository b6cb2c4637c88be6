# For each rule: code that it must flag, and near misses that no rule may flag.
# In code of several lines, HIT marks the line of the finding.
ruff:S608:
  hits:
    - db.execute(f"SELECT * FROM users WHERE name = '{x}'")
    - db.execute("DELETE FROM users WHERE id = " + x)
    - db.execute("UPDATE t SET a = '%s' WHERE b = %s" % (x, 1))
    - db.execute("SELECT a FROM t WHERE b = {}".format(x))
    - "def f(name):\n  if not name:\n    name = 'me'\n  db.execute(f'SELECT a FROM t WHERE b = {name}')  # HIT"
    - "name = 'me'\ndef f(name):\n  db.execute(f'SELECT é FROM t WHERE b = {name}')  # HIT"
  misses:
    - db.execute("SELECT * FROM users WHERE name = ?", (x,))
    - "from db import TABLE\ndb.execute(f'SELECT é FROM {TABLE} WHERE a = ?', x)"
    - "marks = ','.join('?' * len(x))\ndb.execute(f'SELECT a FROM t WHERE b IN ({marks})', x)"
    - db.execute(f"SELECT a FROM t LIMIT {int(x)}")
ruff:S602:
  hits: ["subprocess.run(f'ls {x}', shell=True)", "subprocess.Popen(args=x, shell=True)"]
  misses: ["subprocess.run(['ls', x])", "subprocess.run('ls | wc', shell=True)", "subprocess.run(f'ls {shlex.quote(x)}', shell=True)"]
ruff:S605: {hits: ["os.system('ls ' + x)", os.popen(x)], misses: ["os.system('clear')"]}
ruff:S102: {hits: [exec(x)], misses: [db.exec(x), "exec('a = 1')"]}
ruff:S307: {hits: [eval(x)], misses: [db.eval(x)]}
ruff:S301: {hits: [pickle.loads(x)], misses: [pickle.dumps(x)]}
ruff:S506: {hits: ["yaml.load(x, yaml.Loader)"], misses: ["yaml.load(x, yaml.SafeLoader)"]}
ruff:S323: {hits: [ssl._create_unverified_context()], misses: [ssl.create_default_context()]}
ruff:S501: {hits: ["requests.get(x, verify=False)"], misses: ["requests.get(x, verify=db)"]}
ruff:S304: {hits: ["from Crypto.Cipher import DES; DES.new(x)"], misses: ["from Crypto.Cipher import AES; AES.new(x)"]}
ruff:S305:
  hits: [from cryptography.hazmat.primitives.ciphers import modes; modes.ECB()]
  misses: [from cryptography.hazmat.primitives.ciphers import modes; modes.GCM(x)]
ruff:S505: {hits: [from Crypto.PublicKey import RSA; RSA.generate(1024)], misses: [from Crypto.PublicKey import RSA; RSA.generate(4096)]}
ruff:S701: {hits: [import jinja2; jinja2.Environment()], misses: [import jinja2; jinja2.Environment(autoescape=True)]}
ruff:invalid-syntax: {hits: ["a = = 1"], misses: ["type Pair[T] = tuple[T, T]"]}
ruff:F701: {hits: [break], misses: ["while x: break"]}
ruff:F702: {hits: [continue], misses: ["while x: continue"]}
ruff:F706: {hits: [return], misses: ["def f(): return"]}
ruff:PLE1142: {hits: ["def f(): await x"], misses: ["async def f(): await x"]}
ruff:F821: {hits: [print(missing)], misses: [print(x)]}
ruff:F823: {hits: ["def f(): x += 1"], misses: ["def f(x): x += 1"]}
ruff:F507: {hits: ["a = '%s %s' % (x,)"], misses: ["a = '%s %s' % (x, x)"]}
ruff:F524: {hits: ["'{} {}'.format(x)"], misses: ["'{0} {0}'.format(x)"]}
ruff:PLE1205: {hits: ["logging.info('a', x)"], misses: ["logging.info('%s', x)"]}
ruff:PLE1206: {hits: ["logging.info('%s %s', x)"], misses: ["logging.info('%s %s', x, x)"]}
ruff:ASYNC210: {hits: ["async def f(): requests.get(x)"], misses: ["def f(): requests.get(x)"]}
ruff:ASYNC251: {hits: ["async def f(): time.sleep(1)"], misses: ["def f(): time.sleep(1)"]}
ruff:F631: {hits: ["assert (x, 'why')"], misses: ["assert x, 'why'"]}
ruff:F632: {hits: ["a = x is 'b'"], misses: [a = x is None]}
ruff:B006: {hits: ["def f(a=[]): a.append(1)"], misses: ["def f(a=()): pass"]}
ruff:RUF024: {hits: ["dict.fromkeys(x, [])"], misses: ["dict.fromkeys(x, 0)"]}
ruff:B012:
  hits: ["def f():\n  try: x()\n  finally: return 1  # HIT"]
  misses: ["def f():\n  try: return 1\n  finally: x()"]
ruff:B030: {hits: ["try: x()\nexcept 1: raise  # HIT"], misses: ["try: x()\nexcept (OSError, KeyError): raise"]}
ruff:PLW0133: {hits: [ValueError(x)], misses: [raise ValueError(x)]}
ruff:RUF006: {hits: [asyncio.create_task(x())], misses: [db.task = asyncio.create_task(x())]}
python:tls:
  hits:
    - db.session.get(x, verify=False)
    - db.session.verify = False
    - db.verify_mode = ssl.CERT_NONE
    - db.PoolManager(cert_reqs="CERT_NONE")
    - import aiohttp; aiohttp.TCPConnector(ssl=False)
    - import aiohttp; aiohttp.TCPConnector(limit=1, ssl=False, family=0)
  misses: ["db.parse(x, verify=False)", a = db.verify_mode == ssl.CERT_NONE]
python:shell:
  hits: ["asyncio.create_subprocess_shell(f'ls {x}')"]
  misses: ["asyncio.create_subprocess_shell('ls')"]

js:sql:
  hits:
    - db.query(`SELECT * FROM users WHERE id = ${id}`)
    - db.query("SELECT * FROM users WHERE name = '" + name + "'", done)
    - prisma.$queryRawUnsafe(`DELETE FROM t WHERE a = ${a}`)
    - "let sql = 'SELECT * FROM t'\nif (a) { sql += ` WHERE a = ${a}` }\ndb.all(sql) // HIT"
    - "const sql = a ? `SELECT b FROM t WHERE a = ${a}` : 'SELECT 1'\nthis.pool.execute(sql) // HIT"
  misses:
    - db.query("SELECT * FROM users WHERE id = $1", [id])
    - db.query`SELECT * FROM users WHERE id = ${id}`
    - db.query(sql`SELECT * FROM users WHERE id = ${id}`)
    - db.query("SELECT * " + `FROM ${TABLE}`)
    - db.query(`SELECT a FROM t WHERE b IN (${ids.map(() => "?").join(",")})`, ids)
    - db.query("SELECT a FROM t WHERE b = " + db.escape(b))
    - "let sql = `SELECT a FROM ${t}`\nsql = 'SELECT a FROM t'\ndb.query(sql)"
    - "function f() { const sql = `SELECT a FROM ${t}` }\nfunction g(sql) { db.query(sql) }"
    - cache.get(`selected:${id}`)
    - cache.get(req.query.id)
    - pattern.exec(req.query.id)
js:shell:
  hits:
    - require("child_process").exec("ls " + dir)
    - const { exec } = require("node:child_process"); exec(`ls ${dir}`)
    - "const { exec: run } = require('child_process'); run(`ls ${dir}`)"
    - const proc = require("child_process"); proc.execSync(`ls ${dir}`)
    - const exec = require("child_process").exec; exec("ls " + dir)
    - import * as proc from "child_process"; proc.exec(`ls ${dir}`)
    - import proc from "node:child_process"; proc.exec(`ls ${dir}`)
    - import { execSync as sh } from "child_process"; sh(`ls ${dir}`)
    - import { exec } from "child_process"; const run = util.promisify(exec); run(`ls ${dir}`)
    - const exec = promisify(require("child_process").exec); exec(`ls ${dir}`)
    - "const command = 'ls ' + dir\nexecSync(command) // HIT"
    - execSync(["ls", dir].join(" "))
    - "spawn(`ls ${dir}`, { shell: true })"
    - cp.exec(req.query.command)
  misses:
    - const cp = require("child_process"); pattern.exec(`a ${b}`); /a/.exec("b" + c)
    - import { exec } from "./db"; exec(`a ${b}`)
    - function exec(a) {}; exec(`a ${b}`)
    - execFile("ls", [dir]); spawn(`${bin}/ls`)
    - const run = promisify(execFile); run(`${bin}/ls`)
    - execSync("git status"); execSync(`ls ${shellQuote(dir)}`)
    - const dir = "build"; execSync(`rm -r ${dir}`)
js:shell-argument:
  hits: ['spawn("sh", ["-c", `ls ${dir}`])', "spawn('ls', ['-l', dir], { shell: true })"]
  misses: ['spawn("sh", ["-c", "ls $1", "-", dir])', 'spawn("wc", ["-c", `a/${b}`])']
js:eval:
  hits: [eval(code), 'new Function("a", `return ${b}`)', vm.runInNewContext(code), Function(code /* why */), new Function(...all)]
  misses: [eval("require"), redis.eval(script), Function("return this")(), 'Function(name, "1")', eval()]
js:deserialize:
  hits: [require("node-serialize").unserialize(cookie)]
  misses: [require("node-serialize").serialize(user)]
js:tls:
  hits: ["new Agent({ rejectUnauthorized: false })", process.env.NODE_TLS_REJECT_UNAUTHORIZED = "0"]
  misses: ["new Agent({ rejectUnauthorized: true })", "// rejectUnauthorized: false"]
js:dropped-promise:
  hits:
    - async function save() {}; async function f() { if (a) { save() } }
    - const save = async () => {}; const f = async () => { save() }
    - class A { async save() {} async f() { this.save() } }
    - async function f() { fetch(url) }
  misses:
    - async function save() {}; async function f() { await save(); void save(); save().catch(log) }
    - async function main() {}; main()
    - async function save() {}; async function f() { on("a", () => { save() }) }
js:async-foreach:
  hits: ["rows.forEach(async (row) => { await save(row) })"]
  misses: [Promise.all(rows.map(async (row) => save(row)))]

go:sql:
  hits:
    - db.Query("SELECT a FROM t WHERE b = " + b)
    - db.Query("SELECT a FROM t WHERE b = " + user.ID)
    - db.Query(reqCtx, "SELECT a FROM t WHERE b = " + b)
    - db.Query(/* by b */ "SELECT a FROM t WHERE b = " + b)
    - db.QueryRowContext(ctx, fmt.Sprintf("SELECT a FROM t WHERE b = '%s'", b))
    - "q := fmt.Sprintf(`DELETE FROM t WHERE b = %s`, b)\n_, err := db.Exec(q) // HIT"
  misses:
    - db.Query("SELECT a FROM t WHERE b = ?", b)
    - db.Query(fmt.Sprintf("SELECT a FROM t LIMIT %d", n))
    - "const table = \"t\"\ndb.Query(\"SELECT a FROM \" + table)"
    - db.Exec(insert, r.FormValue("a"))
go:shell:
  hits: ['exec.Command("sh", "-c", "ls "+dir)', 'exec.CommandContext(ctx, "/bin/bash", "-c", fmt.Sprintf("ls %s", dir))']
  misses: ['exec.Command("ls", "-c", "a/"+dir)', 'exec.Command("sh", "-c", "ls $1", "-", dir)']
go:tls:
  hits: ["c := &tls.Config{InsecureSkipVerify: true}", c.InsecureSkipVerify = true]
  misses: ["c := &tls.Config{InsecureSkipVerify: false}", "c := tls.Config{InsecureSkipVerify: true, VerifyConnection: pin}", "c := tls.Config{VerifyPeerCertificate: pin, InsecureSkipVerify: true}"]
go:dropped-error:
  hits: ["json.Unmarshal(data, &v)", "f, _ := os.Open(name)", tx.Commit()]
  misses: ["err := json.Unmarshal(data, &v)", "f, err := os.Open(name)"]

rust:sql:
  hits:
    - sqlx::query(&format!("SELECT a FROM t WHERE b = '{}'", user.name));
    - "let q = format!(\"DELETE FROM t WHERE b = {b}\");\nconn.execute(q.as_str(), []); // HIT"
    - "let mut q = String::from(\"SELECT a FROM t WHERE b = \");\nq.push_str(b);\nconn.prepare(&q); // HIT"
  misses: ['sqlx::query("SELECT a FROM t WHERE b = $1").bind(b);', 'conn.execute(&format!("DELETE FROM {TABLE}"), []);']
rust:shell:
  hits: ['Command::new("sh").arg("-c").arg(format!("ls {dir}")).output();', 'Command::new("bash").args(["-c", &format!("ls {}", dir)]);']
  misses: ['Command::new("ls").arg("-c").arg(format!("a/{dir}"));', 'Command::new("sh").arg("-c").arg("ls");']
rust:tls:
  hits: [Client::builder().danger_accept_invalid_certs(true).build();, builder.set_verify(SslVerifyMode::NONE);]
  misses: [Client::builder().danger_accept_invalid_certs(false).build();]
rust:dropped-future:
  hits: ["async fn save() {} save();", "async fn save() {} let _ = self.save();", tokio::time::sleep(pause);]
  misses: ["async fn save() {} save().await; spawn(save());", "async fn save() {} fn g() { if a { save() } else { save() }.await; }"]

java:sql:
  hits:
    - st.executeQuery("SELECT a FROM t WHERE b = '" + b + "'");
    - "String q = String.format(\"DELETE FROM t WHERE b = %s\", b);\nc.prepareStatement(q); // HIT"
    - "StringBuilder q = new StringBuilder(\"SELECT a FROM t\");\nq.append(\" WHERE b = \").append(b);\nst.execute(q.toString()); // HIT"
  misses: ['c.prepareStatement("SELECT a FROM " + Tables.USERS + " WHERE b = ?");', 'digest.update("a" + b);']
java:shell:
  hits:
    - Runtime.getRuntime().exec("ls " + dir);
    - new ProcessBuilder("sh", "-c", "ls " + dir).start();
    - Runtime.getRuntime().exec(new String[] {"/bin/sh", "-c", "ls " + dir});
  misses: ['new ProcessBuilder("ls", dir).start();', 'Runtime.getRuntime().exec(new String[] {"ls", "a/" + dir});']
java:eval: {hits: [engine.eval(script);], misses: [engine.eval("1 + 1");, node.eval(context);]}
java:deserialize:
  hits: [Object o = new ObjectInputStream(in).readObject();]
  misses: [var s = new ObjectInputStream(in); s.setObjectInputFilter(allowed);]
java:tls:
  hits:
    - "new X509TrustManager() { public void checkServerTrusted(X509Certificate[] c, String a) { /* all */ } };"
    - "c.setHostnameVerifier((host, session) -> true);"
    - b.setSSLHostnameVerifier(NoopHostnameVerifier.INSTANCE);
  misses:
    - "new X509TrustManager() { public void checkServerTrusted(X509Certificate[] c, String a) { pin(c); } };"
    - "c.setHostnameVerifier((host, session) -> host.equals(expected));"
java:empty-catch:
  hits: ["try { a(); } catch (IOException e) {}"]
  misses: ["try { a(); } catch (IOException ignored) {}", "try { a(); } catch (IOException e) { /* best effort */ }"]
