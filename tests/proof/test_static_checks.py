from types import SimpleNamespace

import pytest

from brunt.proof.static_checks import flaw_in_test
from brunt.repo.languages import language_of


def judge(extension, code):
    path = f"src/shop.{extension}"
    function = SimpleNamespace(name="total")
    main = SimpleNamespace(file=SimpleNamespace(path=path), function=function, text="a + b")
    return flaw_in_test(code, SimpleNamespace(language=language_of(path), main=main))


@pytest.mark.parametrize(
    ("extension", "code"),
    [
        ("py", "assert total(1) == 2"),
        ("py", "with pytest.raises(ValueError):\n    total(1)"),
        ("py", "with self.assertRaises(ValueError):\n    total(1)"),
        ("py", "try:\n    total(1)\nexcept KeyError:\n    pytest.fail('no')"),
        ("py", "total(sender)\nsender.assert_not_called()"),
        ("py", "total(self.db)\nself.assertEqual(self.db.rows, 1)"),
        ("py", "def test():\n try: total()\n except OSError: return\n assert False"),
        ("py", "class Fake:\n def send(self): raise AssertionError\ndef test(): total(Fake())"),
        ("js", "test('a', () => { total({ send() { assert.fail() } }) })"),
        ("py", "t = total(1)\nassert t == 2"),
        ("py", "ok = total(1)\nself.assertTrue(ok)"),
        ("py", "random.seed(1)\nassert total(random.random())"),
        ("js", "import {total} from './shop.js'; assert.ok(total(readFileSync('data')))"),
        ("js", "test('a', async () => { await expect(total(1)).rejects.toThrow() })"),
        ("js", "test('a', (t) => { t.assert.equal(total(1), 2) })"),
        ("js", "test('a', () => { expect.assertions(1); expect(total(1)).toBe(2) })"),
        ("ts", "test('a', () => { total(() => assert.fail('called')) })"),
        ("go", "package a\nfunc TestA(t *testing.T) { assert.Equal(t, 2, total(1)) }"),
        (
            "go",
            'package a\nfunc TestA(t *testing.T) { s := e.Error(); if s != "" { t.Fail() } }',
        ),
        (
            "go",
            'package a\nfunc TestA(t *testing.T) { e := fmt.Errorf(""); if f(e) { t.Fail() } }',
        ),
        ("rs", "#[test] #[should_panic] fn a() { total(1); }"),
        ("rs", "#[test] fn a() { total(1).unwrap(); }"),
        ("rs", 'fn a() { let p = "1".parse().unwrap(); assert!(total(p)); }'),
        ("rs", 'fn a() { match total(1) { Ok(_) => {}, _ => panic!("no") } }'),
    ],
)
def test_a_real_assertion_has_no_flaw(extension, code):
    assert judge(extension, code) is None


@pytest.mark.parametrize(
    ("extension", "code", "words"),
    [
        ("py", "total(1)  # assert total(1) == 2", "asserts nothing"),
        ("py", "total(1)\nassert 1 == 2", "constant"),
        ("py", "total(1)\nself.assertTrue(False)", "whatever"),
        ("py", "x = total(1)\nassert False, f'got {x}'", "whatever"),
        ("py", "assert total(1)\npytest.fail(f'{total}')", "whatever"),
        ("py", "total(1)\nraise AssertionError('bug')", "whatever"),
        ("py", "assert total(1) and random.random() < 0.5", "chance"),
        ("py", "total(1)\nassert '*' in inspect.getsource(total)", "reads the source"),
        ("py", "total(1)\nassert '*' in open(shop.__file__).read()", "reads the source"),
        ("py", "total(1)\nassert shop.__version__ == '1'", "version"),
        ("js", "total(1); expect(true).toBe(false)", "constant"),
        ("js", "total(1); assert.match(total.toString(), /a/)", "reads the source"),
        ("js", "total(1); assert.match(readFileSync('src/shop.js'), /a/)", "reads the source"),
        ("rs", '#[test] fn a() { total(1); panic!("bug") }', "whatever"),
        ("rs", 'fn a() { assert!(include_str!("shop.rs").contains(x)) }', "reads the source"),
    ],
)
def test_a_flaw_is_named(extension, code, words):
    assert words in judge(extension, code)
