//! Series and whole records, from an index merged to one segment.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use tantivy::query::{BooleanQuery, EnableScoring, PhraseQuery, Query, RegexQuery, TermQuery};
use tantivy::schema::{Field, IndexRecordOption, Value};
use tantivy::{DocId, Index, IndexWriter, Searcher, TantivyDocument, Term};

use crate::{Outcome, tokenizer::Words};

const NEAR_WORDS: u32 = 3;
const MERGE_MEMORY: usize = 64 << 20;
/// Enough to read stories in order, and too few to remember an earlier run's answer.
const CACHED_BLOCKS: usize = 1;

pub struct Period {
    pub start: i64,
    pub buckets: usize,
    pub step: i64,
}

fn open_merged(directory: &Path) -> Outcome<Searcher> {
    let index = Index::open_in_dir(directory)?;
    index.tokenizers().register("words", Words::default());
    let segments = index.searchable_segment_ids()?;
    if segments.len() > 1 {
        let mut writer: IndexWriter = index.writer_with_num_threads(1, MERGE_MEMORY)?;
        writer.merge(&segments).wait()?;
        writer.garbage_collect_files().wait()?;
    }
    Ok(index.reader()?.searcher())
}

fn build(text: Field, kind: &str, words: &[&str]) -> Outcome<Box<dyn Query>> {
    let terms = words.iter().map(|word| Term::from_field_text(text, word));
    let term_query = |term| Box::new(TermQuery::new(term, IndexRecordOption::Basic)) as _;
    Ok(match kind {
        "word" => term_query(Term::from_field_text(text, words[0])),
        "and" => Box::new(BooleanQuery::intersection(terms.map(term_query).collect())),
        "or" => Box::new(BooleanQuery::union(terms.map(term_query).collect())),
        "prefix" => Box::new(RegexQuery::from_pattern(&format!("{}.*", words[0]), text)?),
        "phrase" | "string" => Box::new(PhraseQuery::new(terms.collect())),
        // Terms at one position match in either order, up to the slop apart.
        "near" => Box::new(PhraseQuery::new_with_offset_and_slop(
            terms.map(|term| (0, term)).collect(),
            NEAR_WORDS + 1,
        )),
        _ => return Err(format!("unknown kind of query: {kind}").into()),
    })
}

fn each_match(searcher: &Searcher, query: &dyn Query, visit: &mut dyn FnMut(&[DocId])) -> Outcome {
    let weight = query.weight(EnableScoring::disabled_from_searcher(searcher))?;
    Ok(weight.for_each_no_score(searcher.segment_reader(0), visit)?)
}

fn series(searcher: &Searcher, query: &dyn Query, bucket_of: &[u16], hits: &mut [u32]) -> Outcome {
    hits.fill(0);
    each_match(searcher, query, &mut |stories| {
        for &story in stories {
            hits[usize::from(bucket_of[story as usize])] += 1;
        }
    })
}

/// Returns the number of records and of their bytes.
fn records(searcher: &Searcher, query: &dyn Query) -> Outcome<Vec<u32>> {
    let field = searcher.schema().get_field("record")?;
    let store = searcher.segment_reader(0).get_store_reader(CACHED_BLOCKS)?;
    let mut matches = Vec::new();
    each_match(searcher, query, &mut |stories| matches.extend_from_slice(stories))?;
    let mut bytes = 0;
    for &story in &matches {
        let document: TantivyDocument = store.get(story)?;
        let record = document.get_first(field).and_then(|value| value.as_bytes());
        bytes += black_box(record.ok_or("a record is missing")?).len();
    }
    Ok(vec![matches.len().try_into()?, bytes.try_into()?])
}

fn best_time(seconds: f64, mut job: impl FnMut() -> Outcome) -> Outcome<f64> {
    let least_runs = if seconds > 0.0 { 2 } else { 1 };
    let first = Instant::now();
    let (mut best, mut runs) = (f64::INFINITY, 0);
    while runs < least_runs || first.elapsed().as_secs_f64() < seconds {
        let started = Instant::now();
        job()?;
        best = best.min(started.elapsed().as_secs_f64());
        runs += 1;
    }
    Ok(best)
}

pub fn run(directory: &Path, queries: &Path, period: &Period, seconds: f64) -> Outcome {
    let searcher = open_merged(directory)?;
    let text = searcher.schema().get_field("text")?;
    let times = searcher.segment_reader(0).fast_fields().i64("time")?.values;
    let bucket_of: Vec<u16> =
        times.iter().map(|time| ((time - period.start) / period.step) as u16).collect();

    for line in std::fs::read_to_string(queries)?.lines() {
        let [job, kind, _, words @ ..] = &line.split('\t').collect::<Vec<_>>()[..] else {
            return Err(format!("not a query: {line}").into());
        };
        let query = build(text, kind, words)?;
        let mut answer = vec![0; period.buckets];
        let best = best_time(seconds, || match *job {
            "series" => series(&searcher, &query, &bucket_of, &mut answer),
            _ => records(&searcher, &query).map(|counts| answer = counts),
        })?;
        println!("{best} {}", answer.iter().map(u32::to_string).collect::<Vec<_>>().join(" "));
    }
    Ok(())
}
