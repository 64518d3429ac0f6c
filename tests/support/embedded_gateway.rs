//! A gateway inside a test's own App.

use std::{net::SocketAddr, panic, thread, time::Duration};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_wonder::{
    gateway::{GatewayPlugin, Keys},
    testing::TestApp,
};

use crate::client::{ADMIN_KEY, API_KEY, Client};

/// Where the App's gateway listens.
#[derive(Resource)]
pub struct Address(pub SocketAddr);

pub fn plugin(app: &mut App) {
    let keys = Keys::new(API_KEY, ADMIN_KEY).unwrap();
    let gateway = GatewayPlugin::bind("127.0.0.1:0", keys).unwrap();
    app.insert_resource(Address(gateway.address()))
        .add_plugins(gateway);
}

/// Keeps the App running until the call is answered.
pub fn call<T: Send>(app: &mut TestApp, call: impl FnOnce(&Client) -> T + Send) -> T {
    let url = format!("http://{}", app.world().resource::<Address>().0);
    thread::scope(|scope| {
        let answer = scope.spawn(|| call(&Client::new(&url, Some(API_KEY))));
        while !answer.is_finished() {
            app.settle();
            thread::sleep(Duration::from_millis(2));
        }
        answer
            .join()
            .unwrap_or_else(|why| panic::resume_unwind(why))
    })
}
