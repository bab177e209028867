//! Keys for agents. The log holds only a hash of each secret.

use std::sync::Arc;

use annal_log_format::Fact;
use annal_log_format::facts::{self, Role};
use annal_projections::{Key, State};
use serde::{Deserialize, Serialize};

use crate::access::{Caller, secret_hash};
use crate::names::Name;
use crate::problem::{Code, Problem, Result, quote};
use crate::store::{Store, Transaction};
use crate::time::Time;

#[derive(Serialize, Deserialize)]
pub struct Created {
    pub key: String,
    #[serde(flatten)]
    pub summary: Summary,
    /// A revoked key had this name. The name is the agent, so its runs, saved cursors and authorship carry over.
    pub rotated: bool,
}

#[derive(Serialize, Deserialize)]
pub struct List {
    pub keys: Vec<Summary>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub name: String,
    pub role: Role,
    pub may_publish: bool,
    pub created: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revoked: Option<Time>,
}

/// Makes an editor's key, and gives its secret.
pub async fn create(store: &Arc<Store>, caller: &Caller, name: &Name, may_publish: bool) -> Result<String> {
    super::check_owner(caller)?;
    Ok(store.commit(caller.actor.clone(), creation(name.clone(), may_publish)?).await?.0.key)
}

pub(super) fn creation(name: Name, may_publish: bool) -> Result<impl FnOnce(&mut Transaction) -> Result<Created>> {
    if *name == Caller::owner(None).actor.name {
        return Err(Problem::invalid("a key of that name would pass for the owner in the feed", "Choose another."));
    }
    let secret = format!("annal_{}", hex::encode(crate::random::<24>()?));
    Ok(move |transaction: &mut Transaction| {
        let earlier = transaction.key_named(&name)?;
        if earlier.as_ref().is_some_and(|key| key.deleted.is_none()) {
            let fix = "Choose another name. To replace that key, run `annal key revoke` first.";
            return Err(Problem::new(Code::Occupied, format!("there is already a key named {}", quote(&name)), fix));
        }
        let key =
            facts::Key { name: name.to_string(), secret_hash: secret_hash(&secret), role: Role::Editor, may_publish };
        let id = transaction.new_id()?;
        transaction.record(id, Fact::KeyCreated(key))?;
        let summary = summarise(transaction, &*named(transaction, &name)?)?;
        Ok(Created { key: secret, summary, rotated: earlier.is_some() })
    })
}

pub(super) fn list(state: &State) -> Result<List> {
    Ok(List { keys: state.keys()?.iter().map(|key| summarise(state, key)).collect::<Result<_>>()? })
}

/// Revoking twice changes nothing.
pub(super) fn revoke(transaction: &mut Transaction, name: &Name) -> Result<Summary> {
    let key = named(transaction, name)?;
    if key.deleted.is_none() {
        transaction.record(key.id, Fact::KeyRevoked(()))?;
    }
    summarise(transaction, &*named(transaction, name)?)
}

fn named(state: &State, name: &Name) -> Result<Arc<Key>> {
    if let Some(key) = state.key_named(name)? {
        return Ok(key);
    }
    let names = state.keys()?.into_iter().map(|key| key.name.clone());
    let title = format!("there is no key named {}", quote(name));
    Err(Problem::new(Code::NotFound, title, "`annal key list` shows the names.").choose_from(name, names))
}

fn summarise(state: &State, key: &Key) -> Result<Summary> {
    let time = |position| state.stamp(position).map(|stamp| Time(stamp.meta.time));
    let created = state.history(key.id, Default::default())?.next().transpose()?.unwrap_or(key.at);
    Ok(Summary {
        name: key.name.clone(),
        role: key.role,
        may_publish: key.may_publish,
        created: time(created)?,
        revoked: key.deleted.map(time).transpose()?,
    })
}
