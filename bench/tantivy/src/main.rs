//! Tantivy as a benchmark engine. bench/engines.py describes the arguments and the output.

mod ingest;
mod query;
mod tokenizer;

use std::path::Path;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["ingest", directory, corpus, threads] => {
            ingest::run(Path::new(directory), Path::new(corpus), threads.parse()?)
        }
        ["query", directory, queries, start, hours, seconds] => {
            let month = query::Month { start: start.parse()?, hours: hours.parse()? };
            query::run(Path::new(directory), Path::new(queries), &month, seconds.parse()?)
        }
        _ => Err("expected `ingest` or `query`; see bench/engines.py".into()),
    }
}
