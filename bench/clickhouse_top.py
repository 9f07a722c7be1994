"""ClickHouse's answer to `top`, over the table that clickhouse_peer.py has left in a directory.

It prints two times. The first is for what `top` gives: the commonest words by stories, with their
occurrences. The second is for the stories alone, which ClickHouse can read from its text index.
Neither query leaves out function words or completes phrases.
"""

import sys

from chdb.session import Session

from clickhouse_peer import best_time

LIMIT = 20
SECONDS = 0.5

BY_INDEX = f"""
    SELECT token, sum(cardinality) AS hits
    FROM mergeTreeTextIndex(currentDatabase(), positioned, text_words)
    GROUP BY token ORDER BY hits DESC LIMIT {LIMIT}"""

# Choosing the words from the index first is quicker than grouping every token of the text.
OCCURRENCES = f"""
    SELECT word, count()
    FROM positioned
    ARRAY JOIN splitByNonAlpha(lower(concat(title, ' ', contentTxt_disp))) AS word
    WHERE word IN (SELECT token FROM ({BY_INDEX})) GROUP BY word"""


def main(directory: str) -> None:
    with Session(directory) as session:
        print(*(best_time(session, sql, "TSV", SECONDS)[0] for sql in (OCCURRENCES, BY_INDEX)))


if __name__ == "__main__":
    main(*sys.argv[1:])
