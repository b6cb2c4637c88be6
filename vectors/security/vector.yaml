description: Code that lets an attacker read, change or run what they should not
prompt: >
  Input that an outsider may control reaches SQL, a shell, eval, HTML, a path, a URL or a
  deserialiser unchecked; an access check is missing or weakened; TLS checks are off; crypto is
  weak; a secret or private data leaks, as through a log, an export or an unsafely made file.
  Treat a parameter as outside input unless the code shows otherwise.
kinds:
  sql-injection: {title: SQL injection, cwe: 89}
  command-injection: {title: Shell command injection, cwe: 78}
  code-injection: {title: Unsafe evaluation, cwe: 94}
  xss: {title: Cross-site scripting, cwe: 79}
  path-traversal: {title: Path traversal, cwe: 22}
  ssrf: {title: Server-side request forgery, cwe: 918}
  access-control: {title: Missing or weakened access check, cwe: 284}
  deserialization: {title: Unsafe deserialisation, cwe: 502}
  insecure-tls: {title: Disabled TLS check, cwe: 295}
  weak-crypto: {title: Weak cryptography, cwe: 327}
  secret: {title: Exposed secret, cwe: 798}
  hidden-text: {title: Invisible or reordering characters, cwe: 1007}
