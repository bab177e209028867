//! Publishing and unpublishing, now or by a plan.

use annal::ops::Done;
use annal::problem::Code;
use annal_log_format::Timestamp;
use annal_log_format::facts::Action;

use super::batch::Attempt;
use super::{Model, Plan, Post, Version};
use crate::work::When;

/// A plan may be for a time this far in the past.
const LATE_MS: u64 = 60_000;

impl Model {
    /// The model once its earliest release has ended, if that is due. A release happens whole or is dropped.
    pub fn fire_next(&self, now: Timestamp) -> Option<Self> {
        let plans = self.posts.iter().flat_map(|post| &post.plans);
        let next = plans.map(|plan| (plan.when, plan.release)).min().filter(|(when, _)| *when <= now)?;
        let mut dropped = Self { time: now, ..self.clone() };
        let mut due = Vec::new();
        for (index, post) in dropped.posts.iter_mut().enumerate() {
            due.extend(post.plans.extract_if(.., |plan| (plan.when, plan.release) == next).map(|plan| (index, plan)));
        }
        due.sort_by_key(|(_, plan)| plan.action == Action::Unpublish);
        let mut fired = dropped.clone();
        for (index, plan) in &due {
            match plan.action {
                Action::Publish => fired.posts[*index].go_live(plan.pinned.clone()),
                Action::Unpublish => fired.posts[*index].live = None,
            }
        }
        let is_blocked = due.iter().filter(|(_, plan)| plan.action == Action::Publish).any(|(index, plan)| {
            !self.posts[*index].is_present()
                || self.folders[plan.pinned.folder].is_trashed
                || fired.live_at(&plan.pinned.spot).any(|holder| holder != *index)
        });
        Some(if is_blocked { dropped } else { fired })
    }
}

impl Attempt {
    pub(super) fn check_release(&mut self, when: When) {
        self.affects_visitors(true);
        self.refuse_if(matches!(when, When::At(time) if time.0 + LATE_MS < self.now.0), Code::InvalidArguments);
    }

    pub(super) fn release(&mut self, index: usize, action: Action, when: When, is_guarded: bool) -> Done {
        let post = &self.model.posts[index];
        let has_others_work = !post.is_published() && post.editors.iter().any(|editor| *editor != self.user);
        let publishes = action == Action::Publish && when != When::Cancel;
        self.refuse_if(publishes && has_others_work && self.user.is_agent() && !is_guarded, Code::ExpectRequired);
        match when {
            When::Cancel => self.model.posts[index].cancel(action),
            When::At(when) => self.schedule(index, action, when),
            When::Now => self.release_now(index, action),
        }
    }

    fn schedule(&mut self, index: usize, action: Action, when: Timestamp) -> Done {
        let post = &mut self.model.posts[index];
        let mut same_time = post.plans.iter().filter(|plan| (plan.action, plan.when) == (action, when));
        if same_time.any(|plan| action == Action::Unpublish || plan.pinned == post.draft) {
            return Done::Unchanged;
        }
        post.cancel(action);
        post.plans.push(Plan { action, when, pinned: post.draft.clone(), release: self.release });
        Done::Scheduled
    }

    fn release_now(&mut self, index: usize, action: Action) -> Done {
        let post = &mut self.model.posts[index];
        let cancellation = post.cancel(Action::Publish);
        match action {
            Action::Unpublish => post.live.take().map_or(cancellation, |_| Done::Unpublished),
            Action::Publish if post.is_published() => cancellation,
            Action::Publish => {
                let spot = post.draft.spot.clone();
                post.go_live(post.draft.clone());
                let others = self.model.live_at(&spot).filter(|holder| *holder != index);
                self.displaced.extend(others.map(|holder| (holder, spot.clone())));
                Done::Published
            }
        }
    }
}

impl Post {
    pub(super) fn go_live(&mut self, version: Version) {
        if version == self.draft {
            self.editors.clear();
        }
        self.live = Some(version);
    }

    fn cancel(&mut self, action: Action) -> Done {
        self.plans.extract_if(.., |plan| plan.action == action).last().map_or(Done::Unchanged, |_| Done::Unscheduled)
    }
}
