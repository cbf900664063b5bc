import json

import jsonschema
import pytest

from ato.cli import main
from ato_aous.catalog import load_unit, shipped_names, unit_path
from ato_aous.files import documents
from ato_aous.files.errors import InputError
from ato_aous.unit import Unit
from support.units import MINIMAL


@pytest.fixture
def load(tmp_path):
    def load(content, name="mön unit.yaml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_unit(tmp_path / name)

    return load


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_unit_reads_the_same_however_it_was_saved(load, encoding, newline):
    text = MINIMAL.replace("Look", "Voilà, look")
    assert load(text.replace("\n", newline).encode(encoding)) == load(text)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "    transform:",
            "    does: every\n    transform:",
            ':7: unknown key "does" in rules[0]; did you mean "dose"?',
        ),
        ("focus:", "Focus:", ':2: unknown key "Focus"; did you mean "focus"?'),
        ("focus: Look around.\n", "", ':1: the key "focus" is missing'),
        ("dose: every", "dose: every\ndose: every", ':4: the key "dose" is given twice'),
        ("dose: every", "dose: 2", ":3: dose: expected `every`, or a form such as {first: 2}"),
        ("dose: every", "dose: {first: 0}", ":3: dose.first: input should be greater than 0"),
        ("dose: every", "dose: every\nbudget: {seconds: inf}", ":4: budget.seconds: expected a finite number"),
        ("dose: every", "dose: every\naccepted: [{finding: a, reason: ' '}]", ":4: accepted[0].reason"),
        ("dose: every\n", "", ":4: rules[0]: the rule has no dose"),
        ("    selector", "\tselector", ":6: this line is indented with a tab"),
        ("    selector", "\xa0\xa0\xa0\xa0selector", ":6: this line holds a no-break space"),
        ("{route: /a}", "{rout: /a}", ':6: rules[0].selector.rout: unknown field "rout"; did you mean "route"?'),
        ("{route: /a}", "{path: {match: x}}", 'unknown test "match"; did you mean "matches"?'),
        ("{route: /a}", "{path: {matches: '(?=x)'}}", ":6: rules[0].selector.path.matches: not an RE2 pattern"),
        ("{route: /a}", "{path: {matches: '((a{99}){99}){99}'}}", "not an RE2 pattern"),
        ("name: small", "```yaml\nname: small", ":1: this is a Markdown code fence"),
        ("name: small", "name:\xa0small", ":2: the line above has a no-break space"),
        ("name: small", "name: my unit", ":1: name: a name holds only ASCII letters"),
        ("{route: /a}", "{route: /a, route.id: 1}", "needs a `route` beside it"),
        ("{route: /a}", "{body.email: x}", "the decoded body is under input"),
        ("{route: /a}", "{anchor.status: 200}", 'the field "anchor" cannot be read here'),
        ("{route: /a}", "{path: ${facts.a}}", 'put a value that holds "${...}" in quotes'),
        ("{route: /a}", "{path|lowr: x}", 'unknown filter "lowr"; did you mean "lower"?'),
        ("{status: 404}", "{}", ":7: rules[0].transform: the transform changes nothing"),
        ("{status: 404}", "{headers: {remove: [Content-Length]}}", "follows from the body"),
        ("type: other", "type: sql", ':9: findings[0].type: unknown value "sql"; did you mean "sqli"?'),
        ("focus:", "direction: fabricate\nfocus:", "has a refutation if"),
        (
            "recovery: [{path: /a}]",
            "recovery: [{path: '/${tokn}'}]",
            ':12: scripts.recovery[0].path: unknown field "tokn"',
        ),
        ("Look around.", "!!python/object/apply:os.system [ls]", ":2: YAML tags"),
        ("Look around.", "[" * 5000, ":2: nested more than 40 levels"),
        ("Look around.", "[" + "{matches: x}, " * 101 + "]", ":2: the file holds more than 100 patterns"),
        ("Look around.", "&a [*a]", "has no finished anchor"),
        ("Look around.", "a\0b", ":2: this line holds a control character"),
        ("dose: every", "---\ndose: every", "a second YAML document"),
        (MINIMAL, "", "the file is empty"),
        (MINIMAL, "#" * 2**20 + "\n", "larger than the limit of 1 MiB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_unit_gets_one_line_with_file_place_and_cause(load, old, new, message):
    with pytest.raises(InputError) as caught:
        load(MINIMAL.replace(old, new, 1))
    assert "mön unit.yaml" in str(caught.value)
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("word", ["Voilà", "“Prüfung” – größer", "See charset=windows-1252 é"])
def test_accents_are_read_as_they_were_saved(load, encoding, word):
    assert load(MINIMAL.replace("Look", word).encode(encoding)).focus.startswith(word)


def test_an_alias_bomb_is_refused(load):
    layers = [f"k{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(InputError, match="more than 50,000 values"):
        load("\n".join(["k0: &a0 [x]", *layers]))


def test_aliases_cannot_nest_past_the_limit(load):
    with pytest.raises(InputError, match="nested more than 40"):
        load("\n".join(["k0: &a0 [x]", *(f"k{n}: &a{n} [*a{n - 1}]" for n in range(1, 60))]))


def test_the_digest_follows_meaning_and_not_layout(load):
    one = load(MINIMAL.replace("{route: /a}", "{route: /a, method: GET}"))
    relaid = "# A note.\ndescription: Words.\n" + MINIMAL.replace(
        "{route: /a}", "\n      method: GET\n      route: '/a'"
    )
    assert load(relaid).digest == one.digest
    assert load(relaid.replace("404", "403")).digest != one.digest


def test_a_variant_is_a_few_lines(load):
    variant = load(
        "name: v\nextends: proof-oracle\nrules:\n  - {name: search, dose: {first: 3}}\nbudget: {seconds: 5}\n"
    )
    parent = load_unit("proof-oracle")
    assert variant.rules == (parent.rules[0], parent.rules[1].model_copy(update={"dose": variant.rules[1].dose}))
    assert (variant.rules[1].dose.first, variant.budget.seconds, variant.budget.tool_calls) == (3, 5, 40)


def test_an_inherited_error_names_the_parents_file(load, tmp_path):
    (tmp_path / "parent.yaml").write_text(MINIMAL.replace("404", "44"))
    with pytest.raises(InputError, match=r"parent\.yaml:7: "):
        load("name: v\nextends: parent.yaml\n")


def test_a_unit_cannot_extend_itself(load):
    with pytest.raises(InputError, match="circle"):
        load("name: v\nextends: a.yaml\n", "a.yaml")


@pytest.fixture(scope="module")
def validator():
    jsonschema.Draft202012Validator.check_schema(schema := Unit.model_json_schema())
    return jsonschema.Draft202012Validator(schema)


@pytest.mark.parametrize("name", shipped_names())
def test_a_shipped_unit_survives_json_yaml_and_its_schema(name, load, validator, capsys):
    unit = load_unit(name)
    assert unit.name == name
    assert Unit.model_validate_json(unit.model_dump_json()).digest == unit.digest
    with pytest.raises(SystemExit):
        main(["show", name, "--resolved"])
    assert load(capsys.readouterr().out).digest == unit.digest
    validator.validate(documents.read(unit_path(name)))


def test_list_gives_each_units_direction(capsys):
    with pytest.raises(SystemExit):
        main(["list", "--json"])
    first = json.loads(capsys.readouterr().out)["units"][0]
    assert (first["name"], first["direction"]) == ("proof-oracle", "hide")


def test_an_unknown_unit_is_one_line_and_exit_2(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["show", "proof-orcale"])
    assert capsys.readouterr().err.endswith('did you mean "proof-oracle"?\n')
