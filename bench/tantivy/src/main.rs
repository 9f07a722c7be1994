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
        ["query", directory, queries, start, buckets, step, seconds] => {
            let (start, buckets, step) = (start.parse()?, buckets.parse()?, step.parse()?);
            let period = query::Period { start, buckets, step };
            query::run(Path::new(directory), Path::new(queries), &period, seconds.parse()?)
        }
        _ => Err("expected `ingest` or `query`; see bench/engines.py".into()),
    }
}
