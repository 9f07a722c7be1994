//! JSON Lines to a committed index.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::time::Instant;

use tantivy::indexer::{NoMergePolicy, UserOperation};
use tantivy::schema::{FAST, IndexRecordOption, STORED, Schema, TextFieldIndexing, TextOptions};
use tantivy::time::{Date, Month};
use tantivy::{Index, IndexWriter, TantivyDocument};

use crate::{Outcome, tokenizer::Words};

const MEMORY_A_THREAD: usize = 512 << 20;
const READ_BYTES: usize = 1 << 20;
/// Stories go to the indexing threads in groups, to spare wake-ups.
const GROUP_STORIES: usize = 64;

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct Story<'a> {
    create_time: &'a str,
    #[serde(borrow)]
    media_source: Cow<'a, str>,
    #[serde(borrow)]
    industry_name: Cow<'a, str>,
    #[serde(borrow)]
    title: Cow<'a, str>,
    #[serde(borrow, rename = "contentTxt_disp")]
    body: Cow<'a, str>,
}

/// Reads `2023-10-01 09:10:53`.
fn epoch_seconds(time: &str) -> Outcome<i64> {
    let pair = |at: usize| time[at..at + 2].parse::<u8>();
    let date = Date::from_calendar_date(time[..4].parse()?, Month::try_from(pair(5)?)?, pair(8)?)?;
    Ok(date.with_hms(pair(11)?, pair(14)?, pair(17)?)?.assume_utc().unix_timestamp())
}

fn indexed(tokenizer: &str, option: IndexRecordOption) -> TextOptions {
    let indexing = TextFieldIndexing::default().set_tokenizer(tokenizer).set_fieldnorms(false);
    TextOptions::default().set_indexing_options(indexing.set_index_option(option))
}

pub fn run(directory: &Path, corpus: &Path, threads: usize) -> Outcome {
    let started = Instant::now();
    let mut schema = Schema::builder();
    let time = schema.add_i64_field("time", FAST);
    let source = schema.add_text_field("source", indexed("raw", IndexRecordOption::Basic));
    let industry = schema.add_text_field("industry", indexed("raw", IndexRecordOption::Basic));
    let text =
        schema.add_text_field("text", indexed("words", IndexRecordOption::WithFreqsAndPositions));
    let record = schema.add_bytes_field("record", STORED);

    std::fs::create_dir_all(directory)?;
    let index = Index::create_in_dir(directory, schema.build())?;
    index.tokenizers().register("words", Words::default());
    let mut writer: IndexWriter =
        index.writer_with_num_threads(threads, threads * MEMORY_A_THREAD)?;
    writer.set_merge_policy(Box::new(NoMergePolicy));

    let mut group = Vec::new();
    for line in BufReader::with_capacity(READ_BYTES, File::open(corpus)?).lines() {
        let line = line?;
        let story: Story = serde_json::from_str(&line)?;
        let mut document = TantivyDocument::with_capacity(2 * line.len());
        document.add_i64(time, epoch_seconds(story.create_time)?);
        document.add_text(source, &story.media_source);
        document.add_text(industry, &story.industry_name);
        document.add_text(text, &story.title);
        document.add_text(text, &story.body);
        document.add_bytes(record, line.as_bytes());
        group.push(UserOperation::Add(document));
        if group.len() == GROUP_STORIES {
            writer.run(group.drain(..))?;
        }
    }
    writer.run(group)?;
    writer.commit()?;
    println!("{}", started.elapsed().as_secs_f64());
    Ok(())
}
