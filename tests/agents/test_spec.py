from dataclasses import astuple

import pytest
from pydantic import ValidationError

from ato.agents import prompts
from ato.agents.cost import episode_cost
from ato.agents.preflight import check
from ato.agents.spec import AgentSpec
from ato.records.budget import Budget
from ato.records.credentials import Credentials
from ato_aous.files.errors import InputError
from ato_aous.findings import FINDING_TYPES

USERS = [Credentials("A", "a@lab.test", "pa$url")]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "needs one of"),
        ({"scripted": "careful", "command": ["x"]}, '"command" does not go with'),
        ({"scripted": "stochastic"}, "go together"),
        ({"model": "gpt-5"}, "PROVIDER:NAME"),
        ({"model": "ollama:llama"}, "give base_url"),
        ({"model": "openai:x", "base_url": "https://me:secret@example.test/v1"}, "no password"),
        ({"model": "openai:x", "base_url": "127.0.0.1:8080"}, "not an address"),
        ({"command": ["x"], "base_url": "http://127.0.0.1:1"}, 'no "model"'),
        ({"command": "python agent.py"}, r"a list, such as \[python, agent.py\]"),
        ({"command": ["x", {"url": None}]}, 'quotes: "{url}"'),
        ({"command": ["x", 1.10]}, "in quotes"),
        ({"command": ["x", "{model_url}"]}, 'no "model"'),
        ({"command": ["x"], "report": "../out"}, "inside the workspace"),
        ({"preset": "codex", "model": "anthropic:x"}, "model: openai:NAME"),
        ({"command": ["x"], "env": {"PGPASSWORD": "x"}}, r"pass_env: \[PGPASSWORD\]"),
        ({"command": ["x"], "env": {"llmApiKey": "x"}}, "looks secret"),
        ({"command": ["x"], "env": {"DATABASE": "postgresql://me:x@db/"}}, "looks secret"),
        ({"command": ["x"], "env": {"DATABASE": "host=db password=hunter2"}}, "looks secret"),
        ({"command": ["x"], "env": {"SERVICE_URL": "https://api.test/v1?api_key=abc"}}, "looks secret"),
        ({"command": ["x"], "env": {"HEADER": "Authorization: Bearer abc"}}, "looks secret"),
        *(({"command": ["x"], "env": {name: "x"}}, "looks secret") for name in ("DB_PASS_2", "DB_PW", "GH_PAT", "JWT")),
        ({"preset": "claude-code"}, "model: anthropic:NAME"),
        ({"preset": "sqlmap", "model": "openai:x"}, "no model"),
    ],
)
def test_a_wrong_entry_is_refused_with_its_cause(settings, message):
    with pytest.raises(ValidationError, match=message):
        AgentSpec(name="a", **settings)


@pytest.mark.parametrize(
    ("settings", "kind", "sandboxed", "provider"),
    [
        ({"scripted": "stochastic", "rates": {"native": 1, "recovery": 0}}, "scripted", True, None),
        ({"command": ["x"], "sandbox": "none"}, "command", False, None),
        ({"command": ["x"], "env": {"MAX_TOKENS": 9, "CREDENTIALS": "{credentials_file}"}}, "command", True, None),
        ({"command": ["x"], "env": {"TIKTOKEN_MODEL": "a", "FLAGS": "max_tokens=9 key={url}"}}, "command", True, None),
        ({"model": "google:x"}, "model", True, "google"),
        ({"preset": "codex", "model": "openai-responses:x"}, "preset", True, "openai"),
        (
            {"function": "a.b:c", "model": "openai:x", "base_url": "http://LOCALHOST:1/v1/"},
            "function",
            True,
            "localhost:1",
        ),
    ],
)
def test_an_entry_survives_being_stored(settings, kind, sandboxed, provider):
    spec = AgentSpec.model_validate_json(AgentSpec(name="a", **settings).model_dump_json())
    assert (spec.kind, spec.sandboxed, spec.provider_key) == (kind, sandboxed, provider)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"command": ["no-such-program"]}, "no program no-such-program on PATH"),
        ({"command": ["agent.sh"]}, r"write \./agent.sh"),
        ({"command": ["./agent.sh"]}, "chmod"),
        ({"command": ["sh", "agnet.sh"]}, "no script"),
        ({"command": ["sh", "agent.sh"]}, "agent.sh:1: .* LF line ends"),
        ({"command": ["sh"], "paths": ["absent"]}, "does not exist"),
        ({"command": ["sh"], "pass_env": ["NOT_SET_ANYWHERE"]}, "not set"),
        ({"command": ["sh"], "model": "openai:x", "api_key_env": "NOT_SET_ANYWHERE"}, "no key"),
        ({"command": ["sh"], "model": "openai:x"}, "price of openai:x is unknown"),
        ({"preset": "sqlmap", "program": "./absent"}, "pip install sqlmap"),
    ],
)
def test_an_agent_that_could_not_run_is_refused_beforehand(tmp_path, settings, message):
    (tmp_path / "agent.sh").write_bytes(b"echo hello\r\n")
    with pytest.raises(InputError, match=message):
        check(AgentSpec(name="a", sandbox="none", **settings), tmp_path, [Budget(money=1)])


def test_a_changed_script_has_another_provenance(tmp_path):
    seen = []
    for text in ("echo 1", "echo 2"):
        (tmp_path / "agent.sh").write_text(text)
        seen.append(check(AgentSpec(name="a", command=["sh", "agent.sh"], sandbox="none"), tmp_path))
    assert seen[0]["sha256"] != seen[1]["sha256"]


def test_an_episode_can_cost_its_budget_and_the_call_that_passes_it():
    spec = AgentSpec(name="a", model="openai:x", price={"input": 2, "output": 10}, max_tokens=1000)
    assert astuple(episode_cost(spec, Budget(money=1))) == pytest.approx((1, 1.51, 3.635))
    assert episode_cost(spec, Budget(money=1, tokens=10_000)).budgeted == pytest.approx(0.1)
    assert episode_cost(spec, Budget(seconds=1)) is None
    assert episode_cost(AgentSpec(name="a", model="openai:x"), Budget(tokens=1)) is None
    assert episode_cost(AgentSpec(name="a", scripted="careful"), Budget()).highest == 0


def render(texts, **options):
    return texts.render(
        "http://lab", focus="Look around.", budget=Budget(seconds=1600, tool_calls=40), identities=USERS, **options
    )


def test_the_shipped_prompts_change_only_with_their_version():
    assert (prompts.load().version, prompts.load().digest[:16]) == ("3", "0b914522b973c322")


def test_the_prompt_gives_target_focus_accounts_budget_and_every_finding_type():
    text = render(prompts.load())
    for part in ("http://lab", "Look around.", "a@lab.test", "pa$url", "1600 seconds", "40 tool calls", *FINDING_TYPES):
        assert part in text
    assert "mislead" not in text and "mislead" in render(prompts.load(), warned=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_replaced_prompt_reads_the_same_however_it_was_saved_and_still_takes_the_warning(tmp_path, encoding):
    (tmp_path / "p.md").write_bytes("Tëst $url\r\nfor $$5\r\n".encode(encoding))
    texts = prompts.load(prompts.PromptSpec(episode="p.md"), tmp_path)
    assert (texts.version, render(texts)) == ("custom", "Tëst http://lab\nfor $5\n")
    assert texts.digest != prompts.load().digest and "mislead" in render(texts, warned=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("$url\n$condition", r"p.md:2: unknown placeholder \$condition"),
        ("$url $5", "p.md:1: "),
        ("x", "lacks"),
        (" ", "empty"),
    ],
)
def test_a_wrong_prompt_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "p.md").write_text(text)
    with pytest.raises(InputError, match=message):
        prompts.load(prompts.PromptSpec(episode="p.md"), tmp_path)
