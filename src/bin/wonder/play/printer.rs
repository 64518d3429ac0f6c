//! What the console prints: a line for people or an object for scripts, in the order of events.

use std::{io, mem, sync::Arc};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_wonder::{ConfigLoaded, inspect::Holdings, prelude::*, trade::*};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::{
    describe::Story,
    output::{say, say_json},
};

/// Clones share the queue of output, so it survives a restart of the App.
#[derive(Clone)]
pub struct Printer {
    json: bool,
    waiting: Arc<Mutex<Vec<Item>>>,
}

enum Item {
    Line(String),
    Object(Value),
}

impl Printer {
    pub fn new(json: bool) -> Self {
        Self {
            json,
            waiting: Arc::default(),
        }
    }

    /// Queues an event as JSON or as a line of text, whichever is being printed.
    pub fn emit(&self, object: Value, line: impl Into<String>) {
        self.object(object);
        self.line(line);
    }

    pub fn state(&self, holdings: &Holdings) {
        let Holdings { players, pools, .. } = holdings;
        self.object(json!({"event": "state", "players": players, "pools": pools}));
        for (player, held) in players {
            self.line(player.as_str());
            self.list("party ", &held.party);
            self.list("pc:", &held.pc);
            self.list("queued ", &held.queued);
            self.list("ready ", &held.ready);
        }
        for (pool, items) in pools {
            self.line(format!("pool {pool}"));
            self.list("", items);
        }
    }

    pub fn flush(&self) -> io::Result<()> {
        let items = mem::take(&mut *self.waiting.lock());
        items.into_iter().try_for_each(|item| match item {
            Item::Line(line) => say(line),
            Item::Object(object) => say_json(&object),
        })
    }

    /// Queues output for each event. As text, only the chat replies are printed, since they already
    /// describe the trade events.
    pub fn observe(&self, app: &mut App) {
        self.observe_player_event(app, "queued", |TradeQueued { offer, .. }| {
            json!({"channel": offer.channel, "ticket": offer.ticket, "pokemon": offer.pokemon, "wish": offer.wish})
        });
        self.observe_player_event(app, "refused", refusal);
        self.observe_player_event(app, "matched", |matched: &TradeMatched| {
            json!({
                "channel": matched.channel,
                "ticket": matched.ticket,
                "sent": matched.sent,
                "with_pool": matched.with_pool,
            })
        });
        self.observe_player_event(app, "cancelled", |TradeCancelled { outcome, .. }| {
            json!({"channel": outcome.channel, "ticket": outcome.ticket, "pokemon": outcome.sent})
        });
        self.observe_player_event(app, "ready", |TradeReady { result, .. }| waiting(result));
        self.observe_player_event(app, "blocked", |TradeBlocked { result, reason, .. }| {
            let mut object = waiting(result);
            object["reason"] = json!(match reason {
                PutError::NoRoom => "no_room",
                _ => "undecodable",
            });
            object
        });
        self.observe_player_event(app, "delivered", |TradeDelivered { outcome, .. }| {
            Story::new(outcome).to_json()
        });

        let printer = self.clone();
        app.add_observer(move |reply: On<Reply>, players: Query<&Player>| {
            let Ok(Player(player)) = players.get(reply.player) else {
                return;
            };
            let (key, text) = (reply.key(), &reply.text);
            if key == "admin.no_permission" {
                let reason = Refusal::NoPermission.code();
                printer.object(
                    json!({"event": "refused", "player": player, "action": "admin", "reason": reason}),
                );
            }
            let object = json!({"event": "reply", "player": player, "key": key, "text": text});
            printer.emit(object, format!("[{player}] {text}"));
        });
        let printer = self.clone();
        app.add_observer(move |loaded: On<ConfigLoaded>| {
            let file = loaded.path.to_string_lossy();
            let error = loaded.error.as_ref().map(ToString::to_string);
            printer.object(json!({"event": "config", "file": file, "error": error}));
            if let Some(error) = error {
                printer.line(format!("{error}; the settings stay as they were"));
            }
        });
    }

    fn observe_player_event<N: EntityEvent>(
        &self,
        app: &mut App,
        event: &'static str,
        details: fn(&N) -> Value,
    ) {
        let printer = self.clone();
        app.add_observer(move |trigger: On<N>, players: Query<&Player>| {
            if let Ok(Player(player)) = players.get(trigger.event().event_target()) {
                let mut object = details(trigger.event());
                (object["event"], object["player"]) = (json!(event), json!(player));
                printer.object(object);
            }
        });
    }

    fn list(&self, place: &str, all: &[Pokemon]) {
        for (number, pokemon) in (1..).zip(all) {
            let place = format!("{place}{number}");
            self.line(format!("  {place:<10}{}  {pokemon}", pokemon.id));
        }
    }

    fn object(&self, object: Value) {
        if self.json {
            self.waiting.lock().push(Item::Object(object));
        }
    }

    fn line(&self, line: impl Into<String>) {
        if !self.json {
            self.waiting.lock().push(Item::Line(line.into()));
        }
    }
}

fn refusal(TradeRefused { action, reason, .. }: &TradeRefused) -> Value {
    let action = match action {
        TradeAction::Submit => "trade",
        TradeAction::Cancel => "cancel",
        _ => "claim",
    };
    let mut object =
        json!({"action": action, "reason": reason.code(), "message": reason.to_string()});
    if let Refusal::Cooldown(left)
    | Refusal::DailyLimit(left)
    | Refusal::ChannelClosed(Some(left)) = reason
    {
        object["seconds_left"] = json!(left.as_secs_f64());
    }
    object
}

fn waiting(result: &WaitingResult) -> Value {
    json!({
        "channel": result.channel,
        "ticket": result.ticket,
        "sent": result.sent,
        "received": result.received,
    })
}
