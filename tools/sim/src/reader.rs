//! A client that follows the feed with one filter, a page at a time, across every restart.

use std::collections::BTreeSet;

use annal::feed::{self, Filter, Place, Row};
use annal::names::{NetPage, Point};
use annal_log_format::{Id, Position};
use annal_projections::State;
use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use crate::history::History;
use crate::mirror::Mirror;
use crate::picture::{Picture, Shown};
use crate::work::{FOLDERS, Name, SITES, Spot, TYPES, User, pick};

#[derive(Debug)]
pub struct Interest {
    site: Option<Name>,
    /// On that site.
    folder: Option<Name>,
    type_name: Option<Name>,
    is_live: bool,
    is_net: bool,
    /// Leaves out this user's writes. Such a reader cannot keep a mirror.
    except: Option<User>,
}

pub struct Reader {
    pub interest: Interest,
    /// As text, which is how a client keeps it.
    cursor: String,
    mirror: Mirror,
}

impl Reader {
    pub fn new(rng: &mut Rng) -> Self {
        let site = rng.bool().then(|| pick(rng, &SITES));
        let interest = Interest {
            site,
            folder: site.filter(|_| rng.bool()).map(|_| pick(rng, &FOLDERS)),
            type_name: (rng.u8(..4) == 0).then(|| pick(rng, &TYPES)),
            is_live: rng.u8(..3) == 0,
            is_net: rng.u8(..3) == 0,
            except: (rng.u8(..8) == 0).then(|| pick(rng, &User::ALL)),
        };
        Self { interest, cursor: "start".into(), mirror: Mirror::default() }
    }

    /// Reads up to `pages` pages of `limit` rows, and says how many rows that was.
    pub fn follow(&mut self, state: &State, history: &History, pages: usize, limit: usize) -> Result<usize> {
        let Some(filter) = self.interest.filter(state)? else { return Ok(0) };
        let (start, mut rows) = (self.place(state)?, Vec::new());
        let mut place = start;
        // Each page passes an event at least, so a feed that stands still fails below and does not hang.
        for _ in 0..pages.min(state.position().0 as usize) {
            let page = self.interest.page(state, &filter, place, limit)?;
            ensure!(page.changes.len() <= limit, "a page is over its limit");
            rows.extend(page.changes);
            self.cursor = page.cursor.to_string();
            if !page.more {
                let end = if self.interest.is_net { place.end.position } else { state.position() };
                ensure!(self.place(state)?.since == end, "the last page stops short");
                break;
            }
            place = self.place(state)?;
        }
        // However it was cut into pages, it is the same as one page over that stretch.
        let done = self.place(state)?.done;
        let whole = match self.interest.is_net {
            true => self.interest.page(
                state,
                &filter,
                start,
                if done < start.end.position { rows.len() } else { usize::MAX },
            )?,
            false => self.interest.page(&state.at(done), &filter, start, usize::MAX)?,
        };
        let cursors = |rows: &[Row]| rows.iter().map(|row| row.cursor.position).collect::<Vec<_>>();
        let (paged, whole) = (cursors(&rows), cursors(&whole.changes));
        ensure!(paged == whole, "pages gave the rows {paged:?}, and one page gives {whole:?}");
        if self.interest.except.is_none() {
            self.reflect(&rows, state, history)?;
        }
        Ok(rows.len())
    }

    /// Where it is in the feed. Outside a `net` reply, that has no end but the state's.
    fn place(&self, state: &State) -> Result<NetPage> {
        Ok(match self.cursor.parse()? {
            Point::Net(page) => page,
            point => {
                let since = point.position(state, Id::default())?;
                NetPage { since, done: since, end: state.head().cursor() }
            }
        })
    }

    fn reflect(&mut self, rows: &[Row], state: &State, history: &History) -> Result<()> {
        for row in rows {
            let applied = self.mirror.apply(row, self.interest.is_live, &history.erased);
            applied.with_context(|| format!("in the row {}", annal::to_json(row)))?;
        }
        let place = self.place(state)?;
        let Some(moment) = history.at(place.since).filter(|_| place.done == place.since) else { return Ok(()) };
        let picture = Picture::of_model(&moment.model, &history.erased);
        let mut expected = if self.interest.is_live { picture.live } else { picture.drafts };
        expected.retain(|_, post| self.interest.covers(post));
        let heard: BTreeSet<_> = moment.model.posts.iter().filter(|post| post.is_erased).map(|post| post.id).collect();
        self.mirror.check(expected, &(&history.erased - &heard))
    }
}

impl Interest {
    /// `None` until the store has its sites and types.
    fn filter(&self, state: &State) -> Result<Option<Filter>> {
        if state.position() <= Position::FIRST {
            return Ok(None);
        }
        let site = self.site.map(|name| state.site_named(name)).transpose()?.flatten().map(|site| site.id);
        Ok(Some(Filter {
            site,
            place: site.zip(self.folder).map(|(site, path)| Place::Folder(site, path.into())),
            type_id: self.type_name.map(|name| state.type_named(name)).transpose()?.flatten().map(|found| found.id),
            except: self.except.map(|user| user.caller().id()),
            published: self.is_live,
            diff: true,
            ..Filter::default()
        }))
    }

    fn page(&self, state: &State, filter: &Filter, place: NetPage, limit: usize) -> Result<feed::Page> {
        Ok(if self.is_net {
            feed::net(state, filter, place, limit)
        } else {
            feed::page(state, filter, place.since, limit)
        }?)
    }

    fn covers(&self, post: &Shown) -> bool {
        let folder = self.site.map(|site| Spot { site, path: String::new() }.folder(self.folder.unwrap_or("")));
        let is_within =
            |folder: String| format!("{}/", post.folder).starts_with(&format!("{}/", folder.trim_end_matches('/')));
        folder.is_none_or(is_within) && self.type_name.is_none_or(|name| name == post.type_name)
    }
}
