//! One address in front of nodes that come and go, as a load balancer gives.

use std::{
    io::{self, Read},
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    sync::Arc,
    thread,
};

use parking_lot::Mutex;

use crate::service::Service;

/// This share of the answers is lost on the way back.
const LOSS: f64 = 0.03;

pub struct Relay {
    pub url: String,
    nodes: Arc<Mutex<Vec<SocketAddr>>>,
}

impl Relay {
    /// It passes each connection to the next node, for as long as the test's process runs.
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let nodes = Arc::<Mutex<Vec<SocketAddr>>>::default();
        let shared = nodes.clone();
        thread::spawn(move || {
            for (caller, turn) in listener.incoming().flatten().zip(0..) {
                // The lock is held meanwhile, since the port of a node that has left may be another's.
                let nodes = shared.lock();
                if let Some(Ok(node)) = nodes.get(turn % nodes.len().max(1)).map(TcpStream::connect)
                {
                    thread::spawn(move || pass_on(&caller, &node));
                }
            }
        });
        Self { url, nodes }
    }

    pub fn lead_to(&self, nodes: &[Service]) {
        let address = |node: &Service| node.url["http://".len()..].parse::<SocketAddr>().unwrap();
        *self.nodes.lock() = nodes.iter().map(address).collect();
    }
}

fn pass_on(mut caller: &TcpStream, mut node: &TcpStream) {
    thread::scope(|scope| {
        scope.spawn(move || {
            io::copy(&mut caller, &mut node).ok();
            node.shutdown(Shutdown::Both).ok();
        });
        match rand::random_bool(LOSS) {
            true => drop(node.read(&mut [0])),
            false => drop(io::copy(&mut node, &mut caller)),
        }
        caller.shutdown(Shutdown::Both).ok();
    });
}
