use std::time::{Duration, SystemTime};

use chrono::{DateTime, FixedOffset, SecondsFormat};

use super::*;
use crate::support::eventually;

const NEVER: &str = "2999-01-01T00:00:00.000Z";

/// An instant a little ahead. Each test plans for it in its last batch, so a slow machine changes no outcome.
fn soon(ms: u64) -> DateTime<FixedOffset> {
    let since_epoch = (SystemTime::now() + Duration::from_millis(ms)).duration_since(SystemTime::UNIX_EPOCH).unwrap();
    DateTime::from_timestamp_millis(since_epoch.as_millis() as i64).unwrap().fixed_offset()
}

fn text(time: DateTime<FixedOffset>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
}

fn plan(url: &str, when: &str) -> Value {
    with(op("post.publish", &format!("post:s/{url}")), json!({"when": when}))
}

/// The rows of all that schedules have done, once none is pending.
fn fired(world: &World) -> Vec<Value> {
    eventually(|| world.agent.found(json!({"status": "scheduled"})).is_empty().then_some(()));
    let rows = world.agent.call("changes", json!({"since": "start"}))["changes"].take();
    rows.as_array().unwrap().iter().filter(|row| row["via"] == "schedule").cloned().collect()
}

#[test]
fn a_schedule_publishes_what_it_pinned_and_one_instant_fires_together() {
    let (world, when) = (World::new(), soon(400));
    let [a, b, c] = [0, 9, -8].map(|hours| text(when.with_timezone(&FixedOffset::east_opt(hours * 3600).unwrap())));
    let pages = [titled("a", "Pinned"), titled("b", "B"), titled("c", "C")];
    world
        .agent
        .write([&pages[..], &[plan("a", &a), plan("b", &b), plan("c", &c), titled("a", "Later")]].concat().into());
    let rows = fired(&world);
    assert!(rows.len() == 3 && rows.iter().all(|row| row["commit"] == rows[0]["commit"] && row["by"] == "agent"));
    assert!(rows[0]["time"].as_str().unwrap() >= &*a);
    assert_eq!(
        (world.live("a"), world.agent.read("post:s/a")["status"].take()),
        (json!({"title": "Pinned"}), json!("changed"))
    );
}

#[test]
fn rescheduling_cancelling_and_publishing_leave_nothing_at_the_old_time() {
    let (world, when) = (World::new(), text(soon(300)));
    let urls = ["moved", "cancelled", "corrected", "witness"];
    let mut ops: Vec<_> = urls.iter().flat_map(|url| [titled(url, "Old"), plan(url, &when)]).collect();
    let cancel = with(op("post.publish", "post:s/cancelled"), json!({"data": {"cancel": true}}));
    ops.extend([plan("moved", NEVER), cancel, titled("corrected", "Right"), op("post.publish", "post:s/corrected")]);
    assert_eq!(world.agent.write(ops.into())["results"][11]["cancelled"], when);
    eventually(|| world.live("witness").as_object().map(drop));
    assert_eq!(
        [world.live("moved"), world.live("cancelled"), world.live("corrected")],
        [Value::Null, Value::Null, json!({"title": "Right"})]
    );
    assert_eq!(world.agent.read("post:s/moved")["schedule"][0]["when"], NEVER);
    assert_eq!(column(&world.agent.call("context", json!({}))["schedule"], "address"), ["post:s/moved"]);
}

#[test]
fn plans_fire_once_and_in_order_whenever_the_server_is_killed() {
    let mut world = World::new();
    for (round, killed_after_ms) in [0, 95, 100, 105].into_iter().enumerate() {
        // In this order, so that the second is always the later.
        let (url, [first, second]) = (round.to_string(), [100, 120].map(|ms| text(soon(ms))));
        let unpublish = with(op("post.unpublish", &format!("post:s/{url}")), json!({"when": second}));
        world.agent.write(json!([titled(&url, "T"), unpublish, plan(&url, &first)]));
        std::thread::sleep(Duration::from_millis(killed_after_ms));
        world = world.restart(|| std::thread::sleep(Duration::from_millis(130)));
    }
    assert_eq!(column(&fired(&world).into(), "kind"), ["post.published", "post.unpublished"].repeat(4));
}

#[test]
fn a_release_that_cannot_happen_whole_says_why() {
    let world = World::new();
    world.agent.write(json!([titled("a", "A"), titled("b", "B"), titled("c", "C")]));
    let when = text(soon(0));
    world.agent.confirmed(json!([plan("a", &when), plan("b", &when), op("post.delete", "post:s/b")]));
    let reasons = column(&fired(&world).into(), "reason");
    assert!(reasons.len() == 2 && reasons[0].ends_with("was deleted") && world.live("a").is_null(), "{reasons:?}");
    // The revocation has to come between the plan and its time.
    let reason = (0..).find_map(|attempt| {
        let name = format!("planner{attempt}");
        let planner = world.server.client(&world.annal.key(&name, &["--may-publish"]));
        planner.one(forced(plan("c", &text(soon(500 << attempt)))));
        world.annal.json(&["key", "revoke", &name]);
        fired(&world).pop().unwrap()["reason"].as_str().map(str::to_owned)
    });
    assert_eq!(reason.unwrap(), "the key that planned it was revoked");
}

#[test]
fn a_release_that_is_planned_again_stays_one_release() {
    let (world, when) = (World::new(), text(soon(60_000)));
    world.agent.write(json!([
        titled("a", "A"),
        titled("b", "B"),
        plan("a", &when),
        plan("b", &when),
        titled("b", "Newer")
    ]));
    let since = world.head();
    world.agent.write(json!([plan("a", &when), plan("b", &when)]));
    let again = world.agent.write(json!([plan("a", &when), plan("b", &when)]));
    assert_eq!(world.agent.feed(json!({"since": since})), ["post.scheduled post:s/b", "post.scheduled post:s/a"]);
    assert_eq!(column(&again["results"], "outcome"), ["unchanged"; 2]);
    assert!(world.agent.confirmed(json!([op("post.delete", "post:s/a")]))["results"][0]["reason"].is_string());
}
