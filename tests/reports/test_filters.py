"""What the filters mean."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import duckdb
import pytest

import transcript_tools as tt
from transcript_tools.errors import InvalidOption
from transcript_tools.reports.filters import Filters
from transcript_tools.reports.resolving import resolve


def bounds(moment, tz="UTC"):
    with duckdb.connect() as connection:
        found = resolve(connection, Filters(since=moment, until=moment, tz=tz))
    return found["since"].astimezone(UTC), found["until"].astimezone(UTC)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize("moment", ["2026-06-01", "20260601", 20260601, " 2026-06-01 ", date(2026, 6, 1)])
def test_a_day_is_whole(moment):
    assert bounds(moment, "Europe/Berlin") == (utc("2026-05-31 22:00"), utc("2026-06-01 21:59:59.999999"))


@pytest.mark.parametrize(
    "moment",
    [
        "2026-06-01T14:30",
        "2026-06-01 14:30:00",
        "2026-06-01T12:30Z",
        "2026-06-01T18:00+05:30",
        datetime(2026, 6, 1, 14, 30),
        utc("2026-06-01 12:30"),
    ],
)
def test_a_time_is_an_instant_in_the_zone_unless_it_names_its_own(moment):
    assert bounds(moment, "Europe/Berlin") == (utc("2026-06-01 12:30"),) * 2


@pytest.mark.parametrize("tz", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])  # Never on the same date.
@pytest.mark.parametrize(
    ("moment", "days"), [("today", 0), ("Today", 0), ("0d", 0), ("yesterday", 1), ("7d", 7), ("7D", 7), ("2w", 14)]
)
def test_relative_days_count_back_from_today_in_the_zone(moment, days, tz):
    before = datetime.now(ZoneInfo(tz)).date()
    found = bounds(moment, tz)
    assert found in [bounds(today - timedelta(days), tz) for today in (before, datetime.now(ZoneInfo(tz)).date())]


def test_hours_count_back_from_now():
    before = datetime.now(UTC)
    assert before <= bounds("5h", "Asia/Tokyo")[0] + timedelta(hours=5) <= datetime.now(UTC)


@pytest.mark.parametrize(
    ("tz", "day", "start", "hours"),
    [
        ("Europe/Berlin", "2026-03-29", "2026-03-28 23:00", 23),
        ("Europe/Berlin", "2026-10-25", "2026-10-24 22:00", 25),
        ("Australia/Lord_Howe", "2026-10-04", "2026-10-03 13:30", 23.5),
        ("America/Santiago", "2025-09-07", "2025-09-07 04:00", 23),  # No midnight.
        ("America/Santiago", "2025-04-05", "2025-04-05 03:00", 25),  # The last hour comes twice.
        ("America/Havana", "2025-11-01", "2025-11-01 04:00", 24),
        ("America/Havana", "2025-11-02", "2025-11-02 04:00", 25),  # Midnight comes twice.
        ("America/Nuuk", "2025-03-29", "2025-03-29 02:00", 23),  # No last hour.
    ],
)
def test_days_on_which_clocks_change(tz, day, start, hours):
    assert bounds(day, tz) == (utc(start), utc(start) + timedelta(hours=hours, microseconds=-1))


@pytest.mark.parametrize("moment", ["", "2026-13-01", "20260231", "06/01/2026", "2026-06", "7", 7, "-7d", "0001-01-01"])
def test_what_is_no_date_is_refused(moment):
    with pytest.raises(InvalidOption, match="is not a date"):
        bounds(moment)


@pytest.mark.parametrize("tz", ["Mars/Olympus", ""])
def test_an_unknown_zone_is_refused(tz):
    with pytest.raises(InvalidOption, match="Unknown time zone"):
        bounds("today", tz)


@pytest.fixture
def three(history):
    """In each session the main thread costs $3 on Sonnet, and an agent $1 on Haiku or $5 on Opus."""
    for name, agent_type, model in (
        ("a", "Explore", "haiku-4-5"),
        ("b", "reviewer", "opus-5"),
        ("c", "Plan", "opus-5"),
    ):
        main = history.session(f"{name}1", cwd=f"/srv/{name}", folder=name)
        main.prompt()
        child = main.delegate(f"a{name}", agent_type)
        main.records[-1]["message"]["usage"] |= {"input_tokens": 1_000_000, "output_tokens": 0}
        child.say(model=f"claude-{model}", input=1_000_000, output=0)
    history.write()
    return tt.load([f"{name}={history.root / 'projects' / name}" for name in "abc"], ":memory:")


def test_several_names_mean_any_of_them_and_sessions_total_what_is_selected(three):
    def costs(**filters):
        return dict(three.sessions(**filters)["session_id", "cost_usd"].rows())

    for name in ("source", "project", "session"):
        assert costs(**{name: ["b", "a"]}) == {"a1": 4, "b1": 8}
        assert costs(**{name: []}) == {}
    assert costs(agent_type=("explore", "Plan")) == {"a1": 1, "c1": 5}
    assert costs(model={"haiku", "opus"}, source=iter("ab")) == {"a1": 1, "b1": 5}
    assert three.sessions(model="haiku")["prompts", "agents", "turns", "tool_calls"].rows() == [(0, 1, 1, 0)]


def test_a_misspelt_type_or_model_names_the_near_match(three):
    with pytest.raises(tt.NotFound, match=r"No agent type matches 'reveiwer'. Did you mean 'reviewer'"):
        three.agents(agent_type=["Plan", "reveiwer"])
    with pytest.raises(tt.NotFound, match=r"No model matches 'hiaku'. Did you mean 'haiku'"):
        three.usage(model="hiaku")
    assert three.usage(model="claude-opus-4-5").is_empty()  # It exists, and only was not used.
