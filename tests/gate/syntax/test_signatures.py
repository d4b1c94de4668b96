import pytest

from donewell.gate.syntax.signatures import signatures_in

SOURCES = {
    "a.py": "LIMIT = 3\nTABLE = ["
    + '"SECRET", ' * 9
    + ']\nclass A:\n    def shown(self, n: int):\n        # SECRET\n        """Says."""\n        return SECRET\n    @staticmethod\n    def _hidden(): SECRET\n',
    "a.ts": "/** Says. */\nexport const shown = (n: number): string => SECRET;\nexport class A { run() { SECRET } #hidden() { SECRET } }\n",
    "a.go": "package a\n// Says.\nfunc shown(n int) string { return SECRET }\n",
    "a.rs": "/// Says.\npub fn shown(n: u8) -> u8 { SECRET }\nimpl A { pub fn run(&self) { SECRET } }\n",
    "a.java": '@Table(name = "a") public class A {\n  static final String T = "}" + SECRET;\n  /** Says. { */\n  int shown(Class<?> c) throws E { if (c == A.class) { SECRET("}"); } }\n}\n',
    "a.kt": "class A(val n: Int = 1) {\n  fun other() =\n    SECRET\n      .map { SECRET }\n  class B(val n: Int)\n  // Says.\n  fun shown(): Int { SECRET }\n}\n",
    "a.cs": "namespace N { class A {\n  int Other => SECRET + 1;\n  /// Says.\n  public T shown<T>() where T : class { SECRET(); }\n} }\n",
    "a.c": "struct a *other(void) { SECRET; }\n/* Says. */\nstruct b { int shown; };\n",
    "a.rb": "class A\n  def other = SECRET\n  # Says.\n  def shown(n)\n    if n\n      SECRET\n    end\n    SECRET\n  end\nend\n",
    "a.vue": '<template><p>Hi</p></template>\n<script lang="ts">\n// Says.\nfunction shown() { SECRET }\n</script>\n',
}


@pytest.mark.parametrize("name", SOURCES)
def test_a_file_shows_what_it_offers_and_not_how(tmp_path, name):
    (path := tmp_path / name).write_text(SOURCES[name])
    face = signatures_in(str(path))
    assert "shown" in face and "Says." in face
    assert "SECRET" not in face and "hidden" not in face
    assert "Says." not in signatures_in(str(path), with_docs=False)
