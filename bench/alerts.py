"""Measures the alert rules on real news: how often they fire, and which events they catch.

    python3 bench/alerts.py headlines.jsonl.zst [--tidings BINARY] [--list] [-- OPTION...]

The input is the 74,865 headlines of January to May 2022 that docs/alerts.md names. Options after
`--` go to `tidings spikes`. The companies and the events were fixed before the rules were tuned, so
do not edit them to suit a change of the rules.
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from workspace import TIDINGS, measure

Alert = dict[str, Any]

# The corpus begins on 3 January, and these days follow the warm-up.
DAYS = 145
# An alert catches an event if it fires this soon after the event's first story.
CAUGHT_WITHIN = timedelta(hours=36)

COMPANY_NAMES = """
    adani airbus airtel alibaba amazon amd apple bmw boeing disney exxon facebook ford google hdfc
    honda hsbc hyundai ibm icici infosys intel jpmorgan maruti mcdonald meta microsoft moderna
    netflix nike nintendo nvidia paytm pfizer qualcomm reliance samsung shell sony spotify starbucks
    tata tesla toyota twitter uber unilever volkswagen walmart xiaomi
"""


@dataclass(frozen=True)
class Event:
    query: str
    first_story: str  # the time of the corpus's first story about it, in UTC
    what: str
    telling: str  # a pattern that a headline about it matches


# Each has stories from at least three sources within CAUGHT_WITHIN.
EVENTS = [
    Event("microsoft", "2022-01-18 16:48:11", "It buys Activision", "activision"),
    Event(
        "meta", "2022-02-03 02:14:14", "Its shares crash", "shares|earnings|users|wipeout|billion"
    ),
    Event("ukraine", "2022-02-24 03:33:00", "The invasion", "inva|attack|war|military|strike"),
    Event("apple", "2022-03-08 22:18:00", "Its spring launch", "iphone se|studio|ipad air|event"),
    Event("paytm", "2022-03-11 11:53:47", "Its bank is barred from new customers", "rbi|bar"),
    Event("hdfc", "2022-04-04 03:52:00", "It merges with its bank", "merge"),
    Event("infosys", "2022-04-13 12:02:05", "Its results disappoint", "q4|result|profit"),
    Event("twitter", "2022-04-14 10:26:00", "Musk bids for it", "musk"),
    Event("netflix", "2022-04-20 02:09:33", "It loses subscribers", "subscriber|customers"),
    Event("twitter", "2022-04-25 21:02:17", "It accepts the bid", "musk"),
    Event("rbi", "2022-05-04 10:28:44", "A surprise rise in rates", "rate|hike|surprise"),
    Event("google", "2022-05-11 17:23:43", "Its I/O conference", "i/o|pixel|maps|android"),
]


def fired_at(alert: Alert) -> datetime:
    """Release 0.1.0 has no `fired_at`, and tests an hour at its end."""
    if "fired_at" in alert:
        return datetime.fromisoformat(alert["fired_at"])
    return datetime.fromisoformat(alert["time"]) + timedelta(hours=1)


def leading_title(alert: Alert) -> str:
    return str(alert["stories"][0]["title"]) if alert["stories"] else ""


def report_rate(alerts: list[Alert]) -> None:
    kinds = Counter((alert.get("kind", "spike"), alert.get("escalation")) for alert in alerts)
    print(f"{len(alerts)} alerts for the companies, {len(alerts) / DAYS:.2f} a day")
    for (kind, escalation), count in kinds.most_common():
        print(f"  {count:4} {kind} {escalation or ''}")


def report_events(alerts: list[Alert]) -> None:
    caught = explained = 0
    for event in EVENTS:
        start = datetime.fromisoformat(event.first_story + "Z")
        delays = ((fired_at(alert) - start, alert) for alert in alerts)
        found = [
            (delay, alert)
            for delay, alert in delays
            if alert["query"] == event.query and timedelta() <= delay <= CAUGHT_WITHIN
        ]
        outcome = "missed"
        if found:
            delay, alert = found[0]
            title = leading_title(alert)
            caught += 1
            explained += bool(re.search(event.telling, title, re.IGNORECASE))
            outcome = f"{delay / timedelta(hours=1):.1f} h late: {title}"
        print(f"{event.first_story[:10]} {event.query}. {event.what}: {outcome}")
    print(f"{caught} of {len(EVENTS)} events caught; {explained} lead with a story about the event")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures the alert rules on real news.")
    parser.add_argument(
        "headlines", type=Path, help="the corpus, or a data directory that holds it"
    )
    parser.add_argument("options", nargs="*", help="more options for `tidings spikes`")
    parser.add_argument("--tidings", type=Path, default=TIDINGS, help="the program to measure")
    parser.add_argument("--list", action="store_true", help="also print every alert")
    arguments = parser.parse_intermixed_args()
    companies = COMPANY_NAMES.split()
    queries = sorted({*companies, *(event.query for event in EVENTS)})
    with tempfile.TemporaryDirectory() as scratch:
        data = arguments.headlines if arguments.headlines.is_dir() else scratch
        if data == scratch:
            measure(arguments.tidings, "replay", arguments.headlines, "--data", data)
        command = ("spikes", *queries, *arguments.options, "--data", data, "--format", "json")
        output = measure(arguments.tidings, *command).output
    alerts: list[Alert] = [json.loads(line) for line in output.splitlines()]
    for alert in alerts if arguments.list else []:
        reason = f"{alert.get('kind', '')} {alert.get('escalation') or ''}"
        print(f"{fired_at(alert):%F %R} {alert['query']} {reason}: {leading_title(alert)}")
    report_rate([alert for alert in alerts if alert["query"] in companies])
    report_events(alerts)


if __name__ == "__main__":
    main()
