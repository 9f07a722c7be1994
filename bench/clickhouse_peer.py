"""ClickHouse as a benchmark engine. engines.py describes the arguments and the output."""

import sys
import time
from pathlib import Path

from chdb.session import Session

from corpora import HOUR_SECONDS, is_chinese
from queries import NEAR_WORDS

COLUMNS = """createTime DateTime('UTC'), mediaSource LowCardinality(String), newsUrl String,
    title String, contentTxt_disp String, industryName LowCardinality(String)"""

# What splitByNonAlpha takes for a letter, and for a gap.
LETTER = r"[0-9a-z\\x{80}-\\x{10ffff}]"
GAP = LETTER.replace("[", "[^")


def create(session: Session, table: str, tokenizer: str, positions: bool) -> None:
    # The padding keeps a phrase within the title or the body.
    session.query(f"""
        CREATE TABLE {table} ({COLUMNS},
            text String ALIAS concat(title, ' {"0 " * (NEAR_WORDS + 1)}', contentTxt_disp),
            INDEX words text TYPE text(tokenizer = {tokenizer}, preprocessor = lower(text),
                                       support_phrase_search = {int(positions)}))
        ENGINE MergeTree ORDER BY createTime
        SETTINGS fsync_after_insert = 1, fsync_part_directory = 1,
                 allow_experimental_text_index_phrase_search = 1
        COMMENT '{tokenizer}'""")


def ingest(session: Session, corpus: Path, threads: int) -> None:
    """Without positions, which is ClickHouse at its quickest and smallest."""
    tokenizer = "asciiCJK" if is_chinese(corpus) else "splitByNonAlpha"
    create(session, "stories", tokenizer, positions=False)
    # Only separate parts are indexed in parallel.
    part_bytes = corpus.stat().st_size // (2 * threads) if threads > 1 else 1 << 28
    session.query(f"""SET max_threads = {threads}, max_insert_threads = {threads},
        max_parsing_threads = {threads}, input_format_parallel_parsing = {int(threads > 1)},
        min_insert_block_size_bytes = {min(part_bytes, 1 << 28)}""")
    session.query("SYSTEM STOP MERGES")
    started = time.perf_counter()
    session.query(f"INSERT INTO stories SELECT * FROM file('{corpus}', JSONEachRow, $${COLUMNS}$$)")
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
    while len(times) < 2 or sum(times) < seconds:
        started = time.perf_counter()
        result = session.query(sql, form)
        times.append(time.perf_counter() - started)
    return min(times), result.bytes()


def query(session: Session, queries: Path, start: int, hours: int, seconds: float) -> None:
    """Over one part with positions, which is ClickHouse at its quickest for phrases."""
    tokenizer = session.query("SELECT comment FROM system.tables WHERE name = 'stories'", "TSV")
    create(session, "positioned", tokenizer.bytes().decode().strip(), positions=True)
    session.query("INSERT INTO positioned SELECT * FROM stories")
    session.query("OPTIMIZE TABLE positioned FINAL SETTINGS optimize_skip_merged_partitions = 1")
    session.query("""SET use_query_cache = 0, use_query_condition_cache = 0,
        output_format_json_escape_forward_slashes = 0""")
    for line in queries.read_text().splitlines():
        job, kind, _, *words = line.split("\t")
        matches = f"FROM positioned WHERE {condition(kind, words)}"
        if job == "series":
            hour = f"intDiv(toUInt32(createTime) - {start}, {HOUR_SECONDS})"
            sql = f"SELECT {hour} AS hour, count() {matches} GROUP BY hour"
            best, rows = best_time(session, sql, "TSV", seconds)
            hits = {int(at): int(count) for at, count in map(bytes.split, rows.splitlines())}
            print(best, *(hits.get(hour, 0) for hour in range(hours)))
        else:
            best, rows = best_time(session, f"SELECT * {matches}", "JSONEachRow", seconds)
            print(best, rows.count(b"\n"), len(rows) - rows.count(b"\n"))


def main(command: str, directory: str, path: str, *numbers: str) -> None:
    with Session(directory) as session:
        if command == "ingest":
            ingest(session, Path(path), int(numbers[0]))
        else:
            query(session, Path(path), int(numbers[0]), int(numbers[1]), float(numbers[2]))


if __name__ == "__main__":
    main(*sys.argv[1:])
