//! Pages as the ops of as few batches as the limits allow.

use std::ops::Range;

use serde::Serialize;

use super::Options;
use super::fields::Field;
use super::page::Page;
use crate::names::{Address, Name, Url};
use crate::{Json, Object, limits, to_json};

/// Room in a request for all but the ops of its pages: a type with every field that it may have, and the arguments.
const RESERVED_BYTES: usize = 1 << 20;
/// Every batch starts with these, so that a dry run of each stands alone.
const LEADING_OPS: usize = 2;

#[derive(Serialize)]
#[serde(tag = "op")]
pub enum Op<'a> {
    #[serde(rename = "site.upsert")]
    Site { address: Address },
    #[serde(rename = "type.upsert")]
    Type { address: Address, data: Definition<'a> },
    #[serde(rename = "post.upsert")]
    Post {
        address: Address,
        #[serde(rename = "type")]
        type_name: &'a Name,
        url: &'a Url,
        folder: Address,
        aliases: &'a [Url],
        data: Object,
        #[serde(skip_serializing_if = "Option::is_none")]
        expect: Option<&'static str>,
    },
    #[serde(rename = "post.publish")]
    Publish { address: Address },
}

#[derive(Serialize, serde::Deserialize)]
pub struct Definition<'a> {
    pub fields: std::borrow::Cow<'a, [Field]>,
}

pub struct Plan<'a> {
    pub options: &'a Options,
    pub type_name: &'a Name,
    pub fields: &'a [Field],
    pub changes_type: bool,
    pub pages: &'a [Page],
}

impl<'a> Plan<'a> {
    /// The pages of each batch.
    pub fn batches(&self) -> Vec<Range<usize>> {
        let (mut batches, mut ops, mut bytes) = (Vec::<Range<usize>>::new(), 0, 0);
        for (index, page) in self.pages.iter().enumerate() {
            let own: Vec<_> = self.ops_of(page).collect();
            let (own_ops, own_bytes) = (own.len(), to_json(&own).len());
            (ops, bytes) = (ops + own_ops, bytes + own_bytes);
            match batches.last_mut() {
                Some(batch) if ops <= limits::BATCH_OPS && bytes <= limits::REQUEST_BYTES => batch.end += 1,
                _ => {
                    batches.push(index..index + 1);
                    (ops, bytes) = (LEADING_OPS + own_ops, RESERVED_BYTES + own_bytes);
                }
            }
        }
        batches
    }

    /// A batch's ops, each with the page that it is for.
    pub fn ops(&self, batch: Range<usize>) -> impl Iterator<Item = (Option<&'a Page>, Op<'a>)> {
        let site = Op::Site { address: Address::Site(self.options.site.clone()) };
        let post_type = self.changes_type.then(|| Op::Type {
            address: Address::Type(self.type_name.clone()),
            data: Definition { fields: self.fields.into() },
        });
        let posts = self.pages[batch].iter().flat_map(|page| self.ops_of(page).map(move |op| (Some(page), op)));
        [site].into_iter().chain(post_type).map(|op| (None, op)).chain(posts)
    }

    fn ops_of(&self, page: &'a Page) -> impl Iterator<Item = Op<'a>> + use<'a> {
        let Options { site, publish, force, .. } = self.options;
        let address = Address::Post(site.clone(), page.url.clone());
        // A null removes the value of a key that the file no longer has.
        let value = |field: &Field| (field.name.clone(), page.data.get(&field.name).cloned().unwrap_or(Json::Null));
        let upsert = Op::Post {
            address: address.clone(),
            type_name: self.type_name,
            url: &page.url,
            folder: Address::Folder(site.clone(), page.folder.as_folder().to_owned()),
            aliases: &page.aliases,
            data: self.fields.iter().map(value).collect(),
            expect: force.then_some("any"),
        };
        [upsert].into_iter().chain((*publish && !page.is_draft).then_some(Op::Publish { address }))
    }
}
