use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use super::*;
use crate::support::eventually;

#[test]
fn thirty_two_clients_count_to_sixteen_hundred() {
    let world = World::new();
    world.agent.one(page("counter", json!({"title": "Counter", "n": 0})));
    let add_one = |client: &Client| loop {
        let seen = client.read("post:s/counter");
        let next = with(
            page("counter", json!({"n": seen["data"]["n"].as_u64().unwrap() + 1})),
            json!({"expect": seen["digest"]}),
        );
        let reply = client.try_call("write", json!({"ops": [next]}));
        if reply.status == 200 {
            break;
        }
        assert_eq!(reply.problem()["code"], "stale");
        // Without a pause, most of the test's time would go to refusals.
        std::thread::sleep(std::time::Duration::from_millis(200));
    };
    std::thread::scope(|scope| {
        for client in (0..32).map(|_| world.server.client(&world.keys[0])) {
            scope.spawn(move || (0..50).for_each(|_| add_one(&client)));
        }
    });
    assert_eq!(world.agent.read("post:s/counter")["data"]["n"], 1600);
}

#[test]
fn twenty_writers_of_different_fields_all_keep_their_values() {
    let world = World::new();
    let fields: Value = (0..20).map(|n| json!({"name": format!("f{n}"), "kind": "number"})).collect();
    let wide = |data| with(page("wide", data), json!({"type": "Wide"}));
    world
        .agent
        .write(json!([with(op("type.upsert", "type:Wide"), json!({"data": {"fields": fields}})), wide(json!({}))]));
    std::thread::scope(|scope| {
        for (n, client) in [&world.agent, &world.maria].into_iter().cycle().take(20).enumerate() {
            scope.spawn(move || client.one(wide(json!({format!("f{n}"): n}))));
        }
    });
    assert_eq!(world.agent.read("post:s/wide")["data"], (0..20).map(|n| (format!("f{n}"), n)).collect::<Value>());
}

#[test]
fn a_kill_under_load_loses_no_acknowledged_batch_and_leaves_no_half() {
    let mut world = World::new();
    let acknowledged: [AtomicU64; 4] = Default::default();
    for round in 1..=3 {
        let client = world.agent.clone();
        std::thread::scope(|scope| {
            for (writer, last) in acknowledged.iter().enumerate() {
                let batch = move |n| json!({"ops": (["a", "b", "c"].map(|part| page(&format!("{writer}/{part}"), json!({"title": "T", "n": n}))))});
                let client = &client;
                scope.spawn(move || {
                    while let Ok(reply) =
                        client.send("POST", "/api/v2/agent/write", batch(last.load(SeqCst) + 1).to_string().as_bytes())
                    {
                        reply.ok();
                        last.fetch_add(1, SeqCst);
                    }
                });
            }
            eventually(|| acknowledged.iter().all(|last| last.load(SeqCst) >= 20 * round).then_some(()));
            world.server.process.signal("KILL");
        });
        world = world.restart(|| ());
        for (writer, last) in acknowledged.iter().enumerate() {
            let [a, b, c] = ["a", "b", "c"]
                .map(|part| world.agent.read(&format!("post:s/{writer}/{part}"))["data"]["n"].as_u64().unwrap());
            assert!(a == b && b == c && (0..=1).contains(&(a - last.load(SeqCst))), "{a} {b} {c} {last:?}");
        }
    }
    assert_eq!(world.annal.json(&["replay"])["matches"], true);
}
