"""ClickHouse as a benchmark engine. engines.py describes the arguments and the output.

They follow the name of a set-up. `joined` has all six fields, and one text index over title and
body. `lean` ingests faster: it leaves out the industry, and has a text index on each of the two.
"""

import sys
import time
from pathlib import Path

from chdb.session import Session

from corpora import Period, is_chinese
from queries import NEAR_WORDS

LEAN_COLUMNS = """createTime DateTime('UTC'), mediaSource LowCardinality(String), newsUrl String,
    title String, contentTxt_disp String"""
COLUMNS = f"{LEAN_COLUMNS}, industryName LowCardinality(String)"
STEADY_SECONDS = 1  # a query that takes longer is not repeated

# What splitByNonAlpha takes for a letter, and for a gap.
LETTER = r"[0-9a-z\\x{80}-\\x{10ffff}]"
GAP = LETTER.replace("[", "[^")


def text_index(column: str, tokenizer: str, positions: bool) -> str:
    return f"""INDEX {column}_words {column} TYPE text(tokenizer = {tokenizer},
        preprocessor = lower({column}), support_phrase_search = {int(positions)})"""


def joined_table(tokenizer: str, positions: bool) -> str:
    # The padding keeps a phrase within the title or the body.
    text = f"text String ALIAS concat(title, ' {'0 ' * (NEAR_WORDS + 1)}', contentTxt_disp)"
    return f"{COLUMNS}, {text}, {text_index('text', tokenizer, positions)}"


def lean_table(tokenizer: str) -> str:
    indexes = (text_index(column, tokenizer, False) for column in ("title", "contentTxt_disp"))
    return ", ".join([LEAN_COLUMNS, *indexes])


def create(session: Session, name: str, table: str, tokenizer: str) -> None:
    session.query(f"""
        CREATE OR REPLACE TABLE {name} ({table}) ENGINE MergeTree ORDER BY createTime
        SETTINGS fsync_after_insert = 1, fsync_part_directory = 1,
                 allow_experimental_text_index_phrase_search = 1
        COMMENT '{tokenizer}'""")


def ingest(session: Session, corpus: Path, threads: int, lean: bool) -> None:
    """Without positions, which is ClickHouse at its quickest and smallest."""
    tokenizer = "asciiCJK" if is_chinese(corpus) else "splitByNonAlpha"
    table = lean_table(tokenizer) if lean else joined_table(tokenizer, positions=False)
    create(session, "stories", table, tokenizer)
    # Only separate parts are indexed in parallel.
    part_bytes = corpus.stat().st_size // (2 * threads) if threads > 1 else 1 << 28
    session.query(f"""SET max_threads = {threads}, max_insert_threads = {threads},
        max_parsing_threads = {threads}, input_format_parallel_parsing = {int(threads > 1)},
        min_insert_block_size_bytes = {min(part_bytes, 1 << 28)}""")
    session.query("SYSTEM STOP MERGES")
    columns = LEAN_COLUMNS if lean else COLUMNS
    started = time.perf_counter()
    session.query(f"INSERT INTO stories SELECT * FROM file('{corpus}', JSONEachRow, $${columns}$$)")
    print(time.perf_counter() - started)


def condition(kind: str, words: list[str]) -> str:
    if kind == "prefix":
        return f"text ILIKE '%{words[0]}%' AND match(lower(text), '(^|{GAP}){words[0]}')"
    if kind == "near":
        between = f"({GAP}+{LETTER}+){{0,{NEAR_WORDS}}}{GAP}+"
        pattern = f"(^|{GAP})({between.join(words)}|{between.join(reversed(words))})($|{GAP})"
        return f"hasAllTokens(text, {words}) AND match(lower(text), '{pattern}')"
    function = {"phrase": "hasPhrase", "string": "hasPhrase", "or": "hasAnyTokens"}
    return f"{function.get(kind, 'hasAllTokens')}(text, {words})"


def best_time(session: Session, sql: str, form: str, seconds: float) -> tuple[float, bytes]:
    times: list[float] = []
    while not times or sum(times) < (STEADY_SECONDS if seconds and len(times) < 2 else seconds):
        started = time.perf_counter()
        result = session.query(sql, form)
        times.append(time.perf_counter() - started)
    return min(times), result.bytes()


def copy_with_positions(session: Session) -> None:
    """To one part with positions, which is ClickHouse at its quickest for phrases. The copy gets
    its name once it is whole, and then serves later runs too."""
    if session.query("EXISTS TABLE positioned", "TSV").bytes().strip() == b"1":
        return
    comment = session.query("SELECT comment FROM system.tables WHERE name = 'stories'", "TSV")
    tokenizer = comment.bytes().decode().strip()
    create(session, "copy", joined_table(tokenizer, positions=True), tokenizer)
    session.query("INSERT INTO copy SELECT * FROM stories")
    session.query("OPTIMIZE TABLE copy FINAL SETTINGS optimize_skip_merged_partitions = 1")
    session.query("RENAME TABLE copy TO positioned")
    # Otherwise its parts would be merged in the background, while queries are timed.
    session.query("DROP TABLE stories SYNC")


def query(session: Session, queries: Path, period: Period, seconds: float) -> None:
    copy_with_positions(session)
    session.query("""SET use_query_cache = 0, use_query_condition_cache = 0,
        output_format_json_escape_forward_slashes = 0""")
    for line in queries.read_text().splitlines():
        job, kind, _, *words = line.split("\t")
        matches = f"FROM positioned WHERE {condition(kind, words)}"
        if job == "series":
            bucket = f"intDiv(toUInt32(createTime) - {period.start}, {period.step})"
            sql = f"SELECT {bucket} AS bucket, count() {matches} GROUP BY bucket"
            best, rows = best_time(session, sql, "TSV", seconds)
            hits = {int(at): int(count) for at, count in map(bytes.split, rows.splitlines())}
            print(best, *(hits.get(at, 0) for at in range(period.buckets)))
        else:
            best, rows = best_time(session, f"SELECT * {matches}", "JSONEachRow", seconds)
            print(best, rows.count(b"\n"), len(rows) - rows.count(b"\n"))


def main(setup: str, command: str, directory: str, path: str, *numbers: str) -> None:
    with Session(directory) as session:
        if command == "ingest":
            ingest(session, Path(path), int(numbers[0]), lean=setup == "lean")
        else:
            query(session, Path(path), Period(*map(int, numbers[:3])), float(numbers[3]))


if __name__ == "__main__":
    main(*sys.argv[1:])
