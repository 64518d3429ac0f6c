//! A local stand-in for Agones' allocator service: its REST API behind mutual TLS.

use std::{
    collections::VecDeque,
    io::{self, BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    sync::Arc,
    thread,
};

use bevy_wonder::handoff::AgonesCluster;
use parking_lot::Mutex;
use rcgen::{BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::{
    RootCertStore, ServerConfig, ServerConnection, StreamOwned, server::WebPkiClientVerifier,
};
use serde_json::{Map, Value, json};

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    pub fn issue(&self) -> (Certificate, KeyPair) {
        self.issue_for(vec!["127.0.0.1".to_owned()])
    }

    fn issue_for(&self, hosts: Vec<String>) -> (Certificate, KeyPair) {
        let key = KeyPair::generate().unwrap();
        let params = CertificateParams::new(hosts).unwrap();
        (params.signed_by(&key, &self.0).unwrap(), key)
    }
}

pub struct Service {
    pub authority: Authority,
    pub state: Arc<Mutex<State>>,
    pub address: SocketAddr,
}

#[derive(Default)]
pub struct State {
    pub pods: Vec<Pod>,
    /// What to do with the next requests, in place of answering them rightly.
    pub faults: VecDeque<Fault>,
}

pub struct Pod {
    pub labels: Map<String, Value>,
    pub annotations: Map<String, Value>,
    pub allocated: bool,
    /// Whether its spec has one `TCPUDP` port named `default`, in place of `default` and `desk`.
    pub shares_a_port: bool,
    desk: SocketAddr,
}

pub enum Fault {
    Answer(u16, Vec<u8>),
    /// Allocates, and never says so.
    LoseReply,
    /// Kubernetes refuses each of the service's tries to mark a server as allocated.
    UpdateConflict,
}

impl Service {
    pub fn start() -> Self {
        Self::with_certificate_for(vec!["127.0.0.1".to_owned()])
    }

    pub fn with_certificate_for(hosts: Vec<String>) -> Self {
        let authority = Authority::new();
        let mut roots = RootCertStore::empty();
        roots.add(authority.0.der().clone()).unwrap();
        let (certificate, key) = authority.issue_for(hosts);
        #[allow(deprecated, reason = "the client under test uses ring too")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone());
        let tls = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(clients.build().unwrap())
            .with_single_cert(vec![certificate.into()], key.into());
        let tls = Arc::new(tls.unwrap());

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let service = Self {
            authority,
            state: Arc::default(),
            address: listener.local_addr().unwrap(),
        };
        let state = Arc::clone(&service.state);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                _ = serve(stream, Arc::clone(&tls), &state);
            }
        });
        service
    }

    /// Adds a ready game server of a fleet in the namespace `games`.
    pub fn add_pod(&self, fleet: &str, desk: SocketAddr) {
        let labels = Map::from_iter([("agones.dev/fleet".into(), fleet.into())]);
        self.state.lock().pods.push(Pod {
            labels,
            annotations: Map::new(),
            allocated: false,
            shares_a_port: false,
            desk,
        });
    }

    /// A client that trusts one authority, and has its certificate from another or the same.
    pub fn client(&self, trusts: &Authority, issuer: &Authority) -> AgonesCluster {
        let (certificate, key) = issuer.issue();
        let [trusts, certificate, key] =
            [trusts.pem(), certificate.pem(), key.serialize_pem()].map(String::into_bytes);
        AgonesCluster::new(
            &format!("https://{}/", self.address),
            &trusts,
            &certificate,
            &key,
        )
        .unwrap()
        .with_namespace("games")
        .with_label("agones.dev/fleet", "arena")
    }
}

fn serve(stream: TcpStream, tls: Arc<ServerConfig>, state: &Mutex<State>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut stream = BufReader::new(StreamOwned::new(
        ServerConnection::new(tls).unwrap(),
        stream,
    ));
    let head = (&mut stream)
        .lines()
        .take_while(|line| !matches!(line.as_deref(), Ok("")));
    let head = head.collect::<io::Result<Vec<_>>>()?;
    assert_eq!(head[0], "POST /gameserverallocation HTTP/1.1");
    let length = head
        .iter()
        .find_map(|line| line.strip_prefix("content-length: "))
        .unwrap();
    let request: Value = serde_json::from_reader((&mut stream).take(length.parse().unwrap()))?;

    let fault = state.lock().faults.pop_front();
    let (status, body) = match fault {
        None => allocate(&mut state.lock().pods, &request),
        Some(Fault::Answer(status, body)) => (status, body),
        Some(Fault::UpdateConflict) => (500, status(2, "could not update the selected GameServer")),
        Some(Fault::LoseReply) => {
            allocate(&mut state.lock().pods, &request);
            return stream.read_to_end(&mut Vec::new()).map(drop);
        }
    };
    let head = format!(
        "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
        body.len()
    );
    stream
        .get_mut()
        .write_all(&[head.as_bytes(), &body].concat())?;
    stream.get_mut().flush()
}

/// Tries the selectors in order, and patches the first server that one matches.
fn allocate(pods: &mut [Pod], request: &Value) -> (u16, Vec<u8>) {
    if let Some(message) = label_error(&request["gameServerSelectors"][0]["matchLabels"]) {
        // The service passes Kubernetes' 422 on as a gRPC code, and an unknown code becomes 500.
        return (500, status(422, &message));
    }
    let found = request["gameServerSelectors"]
        .as_array()
        .unwrap()
        .iter()
        .find_map(|selector| {
            let wanted = selector["matchLabels"].as_object().unwrap();
            pods.iter().position(|pod| {
                pod.allocated == (selector["gameServerState"] == "ALLOCATED")
                    && wanted
                        .iter()
                        .all(|(key, value)| pod.labels.get(key) == Some(value))
            })
        });
    let Some(index) = found.filter(|_| request["namespace"] == "games") else {
        return (
            429,
            status(8, "there is no available GameServer to allocate"),
        );
    };

    let pod = &mut pods[index];
    pod.allocated = true;
    let patch = |field: &str| {
        request["metadata"][field]
            .as_object()
            .cloned()
            .unwrap_or_default()
    };
    pod.labels.extend(patch("labels"));
    pod.annotations.extend(patch("annotations"));
    let ports = match pod.shares_a_port {
        true => [
            ("default-tcp", pod.desk.port()),
            ("default-udp", pod.desk.port()),
        ],
        false => [("desk", pod.desk.port()), ("default", 7000 + index as u16)],
    };
    let reply = json!({
        "gameServerName": format!("arena-{index}"),
        "ports": ports.map(|(name, port)| json!({ "name": name, "port": port })),
        "address": "127.0.0.1",
        "addresses": [
            { "type": "ExternalIP", "address": "127.0.0.1" },
            { "type": "InternalIP", "address": "127.0.0.2" },
            { "type": "PodIP", "address": "127.0.0.3" },
        ],
        "nodeName": "node-1",
        "source": "local",
        "metadata": { "labels": pod.labels, "annotations": pod.annotations },
    });
    (200, reply.to_string().into_bytes())
}

/// The service's message for a label with a space in it. The cause follows the whole selector.
fn label_error(labels: &Value) -> Option<String> {
    let mut values = labels.as_object().unwrap().values();
    let bad = values.find(|value| value.as_str().unwrap().contains(' '))?;
    Some(format!(
        "GameServerAllocation.allocation.agones.dev \"\" is invalid: \
         spec.selectors[0].labelSelector: Invalid value: {labels}: \
         Error converting label selector: Invalid value: {bad}"
    ))
}

/// An error's body, with its gRPC code.
pub fn status(code: u16, message: &str) -> Vec<u8> {
    json!({ "code": code, "message": message, "details": [] })
        .to_string()
        .into_bytes()
}
