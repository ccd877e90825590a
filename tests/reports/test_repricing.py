"""--as-model: the same tokens at another model's prices."""

import json

import pytest
from builder import MODEL

import transcript_tools as tt

OPUS = {"model": "claude-opus-5", "input": 0, "output": 0}  # $5 in, $25 out, $0.50 read, $6.25 and $10 written.


def repriced(history, *models):
    t = tt.load(history.write(), ":memory:")
    return [t.usage(as_model=model)["repriced_usd"].sum() for model in models]


def test_each_report_prices_every_kind_of_token_and_adds_the_column_only_when_asked(history):
    main = history.session()
    child = main.delegate("a1", "Explore")
    main.records[0]["message"]["usage"] |= {"input_tokens": 0, "output_tokens": 0}
    hour = {"cache_creation": {"ephemeral_1h_input_tokens": 100_000}}
    child.say(**OPUS | {"input": 100_000, "output": 10_000, "read": 100_000, "write": 200_000}, usage=hour)
    t = tt.load(history.write(), ":memory:")
    for report in (t.usage, t.turns, t.agents):
        # On Sonnet 4.6: 0.30 + 0.15 + 0.03 + 0.375 + 0.60.
        assert report(as_model=MODEL)["cost_usd", "repriced_usd"].rows() == [(2.425, 1.455)]
        assert "repriced_usd" not in report().columns


def test_the_other_models_tiers_apply_turn_by_turn(history):
    main = history.session()
    main.say(**OPUS | {"input": 100_000})  # Haiku 5.5 takes $0.10 up to 100,000 tokens, and $0.50 above.
    main.say(**OPUS | {"input": 200_000})
    assert repriced(history, "claude-haiku-5-5", "haiku-5.5", "Haiku") == [0.11] * 3


def test_fast_mode_is_kept_only_where_the_other_model_had_one(history):
    history.session().say(**OPUS | {"input": 1_000_000}, usage={"speed": "fast"})
    assert repriced(history, "opus-5", "opus-5-5", "sonnet-5") == [10, 8, 2]


def test_searches_keep_their_price_a_declined_request_stays_free_and_an_unpriced_turn_gets_a_price(history):
    main = history.session()
    main.say(**OPUS, usage={"server_tool_use": {"web_search_requests": 3}})
    main.say(**OPUS | {"input": 1_000_000}, stop="refusal")
    main.say(model="homemade", input=1_000_000, output=0)
    assert repriced(history, "sonnet-5") == [2.03]


def test_a_model_without_a_price_is_refused(history):
    history.session().say()
    for name in ("gpt-9", ""):
        with pytest.raises(tt.NotFound, match="No price is known"):
            repriced(history, name)


def test_the_command_names_the_model_that_a_family_stands_for(history, tt):
    history.session().say(**OPUS | {"input": 100_000})
    history.write()
    assert "cost on claude-haiku-5-5" in tt("usage", "--as-model", "haiku", *history.options).stdout
    rows = json.loads(tt("turns", "--as-model", "haiku", "--format", "json", *history.options).stdout)
    assert [row["repriced_usd"] for row in rows] == [0.01]
