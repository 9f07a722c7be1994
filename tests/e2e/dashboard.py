"""The stories that the dashboard's tests look at."""

from datetime import datetime, timedelta

import pytest

from harness import story, wait_for

# One worker runs all tests with this mark, so that Chromium starts once.
IN_ONE_BROWSER = pytest.mark.xdist_group("dashboard")

SOURCES = ["Wire", "Post", "Times", "Herald"]
DAYS = 10
SILENT_DAY = 6
BOTH_BY_DAY = "/?watch=acme&watch=rain&range=all&by=1d"
BURST = "Acme collapses into bankruptcy as the volcano erupts, and all its staff go home early"
# With these entries no test depends on what the tone model makes of the stories.
LEXICON = "rain report,neutral\ncollapses,negative\nbankruptcy,negative\n"


def archive():
    """1 to 10 March 2022: a story of rain each hour, but for one day, and of Acme at the end."""
    hours = [datetime(2022, 3, 1) + timedelta(hours=hour) for hour in range(DAYS * 24)]
    rain = [
        story(f"Rain report {i}", str(hour), mediaSource=SOURCES[i % 4])
        for i, hour in enumerate(hours)
        if hour.day != SILENT_DAY
    ]
    burst = [
        story(f"{BURST} {i}", "2022-03-10 20:30:00", mediaSource=SOURCES[i % 4]) for i in range(6)
    ]
    return rain + burst


def daily(usual, last):
    """A value for each day of the archive."""
    return [None if day == SILENT_DAY else usual for day in range(1, DAYS)] + [last]


def start_on_archive(tidings, *arguments):
    """A monitor of the archive, once it has counted its watches."""
    tidings.replay(archive())
    (tidings.directory / "words").write_text(LEXICON)
    monitor = tidings.start("--lexicon=words", *arguments)
    wait_for(lambda: not any(row["loading"] for row in monitor.get("/api/watch/overview", limit=0)))
    return monitor
