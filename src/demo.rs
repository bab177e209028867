//! The content of `serve --demo`.

use std::sync::Arc;

use crate::access::Caller;
use crate::operations::{self, Call, Style};
use crate::problem::Result;
use crate::store::Store;

/// Does nothing to a store that has ever had a site or a type.
pub async fn fill(store: &Arc<Store>) -> Result<()> {
    let state = store.state();
    if state.sites()?.is_empty() && state.types()?.is_empty() && state.site_named("mysite")?.is_none() {
        let caller = Caller::owner(Some(&"demo".parse()?));
        let call = Call { store: store.clone(), caller, session: None, style: Style::REST };
        operations::call(&call, "write", crate::arguments::from_json(include_bytes!("demo.json"))?).await?;
    }
    Ok(())
}
