//! The tantivy index on disk: its fields, and opening, changing and committing it.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use annal_log_format::Id;
use annal_projections::Side;
use tantivy::indexer::{IndexWriterOptions, LogMergePolicy};
use tantivy::schema::{FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{
    DocSet, IndexReader, IndexSettings, IndexSortByField, IndexWriter, Order, ReloadPolicy, Result, TERMINATED,
    TantivyError, Term,
};

use super::words::Words;

pub const ID: &str = "id";
const FINGERPRINT: &str = "fingerprint";
const TOKENIZER: &str = "words";

const WRITER_BYTES: usize = 48 << 20;
/// Larger segments are left as they are, which bounds the merge that a close or a purge waits for.
const MERGED_DOCUMENTS: usize = 25_000;
/// Segments below this size merge with each other, so the small commits of searches never rewrite a large one.
const SMALL_DOCUMENTS: u32 = 256;

pub static FIELDS: LazyLock<Fields> = LazyLock::new(|| {
    let indexed = |tokenizer, option| TextFieldIndexing::default().set_tokenizer(tokenizer).set_index_option(option);
    let text = indexed(TOKENIZER, IndexRecordOption::WithFreqsAndPositions);
    // Frequencies let a filtered search skip blocks. Without norms, a tag adds the same to every score.
    let tags = indexed("raw", IndexRecordOption::WithFreqs).set_fieldnorms(false);
    let mut schema = Schema::builder();
    Fields {
        id: schema.add_u64_field(ID, INDEXED | FAST),
        fingerprint: schema.add_u64_field(FINGERPRINT, FAST),
        tags: schema.add_text_field("tags", TextOptions::default().set_indexing_options(tags)),
        text: schema.add_text_field("text", TextOptions::default().set_indexing_options(text)),
        schema: schema.build(),
    }
});

pub struct Fields {
    pub id: Field,
    pub fingerprint: Field,
    pub tags: Field,
    pub text: Field,
    schema: Schema,
}

/// What searches filter by.
#[derive(Clone, Copy)]
pub enum Tag {
    Side(Side),
    Site(Id),
    Type(Id),
}

pub struct Index {
    index: tantivy::Index,
    reader: IndexReader,
    /// Its threads start with the first change.
    writer: Option<IndexWriter>,
}

impl Tag {
    pub fn text(self) -> String {
        match self {
            Self::Side(side) => format!("side:{}", side as u8),
            Self::Site(id) => format!("site:{id}"),
            Self::Type(id) => format!("type:{id}"),
        }
    }
}

impl Index {
    pub fn create(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder)?;
        let settings = IndexSettings {
            // Ties then fall the same way however segments merge, and a search in id order can stop early.
            sort_by_field: Some(IndexSortByField { field: ID.into(), order: Order::Asc }),
            docstore_compress_dedicated_thread: false,
            ..IndexSettings::default()
        };
        Self::over(tantivy::Index::builder().schema(FIELDS.schema.clone()).settings(settings).create_in_dir(folder)?)
    }

    /// Also gives the note of the last commit.
    pub fn open(folder: &Path) -> Result<(Self, String)> {
        let index = tantivy::Index::open_in_dir(folder)?;
        // Searches check nothing that they read.
        if index.schema() != FIELDS.schema || !index.validate_checksum()?.is_empty() {
            return Err(TantivyError::SchemaError("it is damaged or of another version".into()));
        }
        let note = index.load_metas()?.payload.unwrap_or_default();
        Ok((Self::over(index)?, note))
    }

    /// The index as of its last commit.
    pub fn searcher(&self) -> tantivy::Searcher {
        self.reader.searcher()
    }

    pub fn writer(&mut self) -> Result<&mut IndexWriter> {
        let writer = self.writer.take().map_or_else(|| self.start_writer(), Ok)?;
        Ok(self.writer.insert(writer))
    }

    pub fn commit(&mut self, note: &str) -> Result<()> {
        let mut commit = self.writer()?.prepare_commit()?;
        commit.set_payload(note);
        commit.commit()?;
        self.reader.reload()
    }

    /// Waits for merges, which would otherwise go on writing files.
    pub fn close(self) -> Result<()> {
        self.writer.map_or(Ok(()), IndexWriter::wait_merging_threads)
    }

    fn over(index: tantivy::Index) -> Result<Self> {
        index.tokenizers().register(TOKENIZER, Words);
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        Ok(Self { index, reader, writer: None })
    }

    fn start_writer(&self) -> Result<IndexWriter> {
        let options = IndexWriterOptions::builder().memory_budget_per_thread(WRITER_BYTES);
        let writer = self.index.writer_with_options(options.num_worker_threads(1).num_merge_threads(1).build())?;
        let mut policy = LogMergePolicy::default();
        policy.set_max_docs_before_merge(MERGED_DOCUMENTS);
        policy.set_min_layer_size(SMALL_DOCUMENTS);
        policy.set_del_docs_ratio_before_merge(0.5);
        writer.set_merge_policy(Box::new(policy));
        Ok(writer)
    }
}

pub fn id_term(post: Id) -> Term {
    Term::from_field_u64(FIELDS.id, post.number())
}

/// The fingerprints of the documents that the index has for a post.
pub fn fingerprints(searcher: &tantivy::Searcher, post: Id) -> Result<Vec<u64>> {
    let (term, mut found) = (id_term(post), Vec::new());
    for segment in searcher.segment_readers() {
        let postings = segment.inverted_index(FIELDS.id)?.read_postings(&term, IndexRecordOption::Basic)?;
        let Some(mut postings) = postings else { continue };
        while postings.doc() != TERMINATED {
            if !segment.is_deleted(postings.doc()) {
                found.extend(segment.fast_fields().u64(FINGERPRINT)?.first(postings.doc()));
            }
            postings.advance();
        }
    }
    Ok(found)
}
