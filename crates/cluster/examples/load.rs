//! The parts of `tools/bench/operator_load.py` that must be faster than the operator.
//!
//!     load constant PORT CERTIFICATE KEY         a webhook that answers with one patch, whatever it is asked
//!     load post KUBECONFIG REQUESTS CONNECTIONS COUNT EXPECTED
//!
//! Each line of REQUESTS is a path, a space and a JSON body. They are posted in turn until COUNT have been answered,
//! each with EXPECTED in its answer. The rate and the latencies are printed as JSON.

use std::cell::Cell;
use std::error::Error;
use std::net::SocketAddr;
use std::time::Instant;

use axum::body::Bytes;
use axum::http::Request;
use axum::http::header::CONTENT_TYPE;
use axum_server::accept::NoDelayAcceptor;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use base64::prelude::{BASE64_STANDARD, Engine};
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde::Deserialize;
use serde_json::json;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const PATCH: &str = r#"[{"op":"add","path":"/spec/containers/0/resources/requests/cpu","value":"250m"},
    {"op":"add","path":"/metadata/annotations/example.com~1sized","value":"constant"}]"#;

#[derive(Default, Deserialize)]
struct Review {
    request: Identified,
}

#[derive(Default, Deserialize)]
struct Identified {
    uid: String,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["constant", port, certificate, key] => constant(port.parse()?, certificate, key).await,
        ["post", kubeconfig, requests, connections, count, expected] => {
            post(
                kubeconfig,
                &std::fs::read_to_string(requests)?,
                connections.parse()?,
                count.parse()?,
                expected,
            )
            .await
        }
        _ => Err("see the top of examples/load.rs for the arguments".into()),
    }
}

async fn constant(port: u16, certificate: &str, key: &str) -> Outcome {
    let answer = async |body: Bytes| {
        let uid = serde_json::from_slice::<Review>(&body).unwrap_or_default().request.uid;
        let response = json!({"uid": uid, "allowed": true, "patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(PATCH)});
        let review =
            json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response});
        ([(CONTENT_TYPE, "application/json")], review.to_string())
    };
    let acceptor = RustlsAcceptor::new(RustlsConfig::from_pem_file(certificate, key).await?)
        .acceptor(NoDelayAcceptor::new());
    let server = axum_server::bind(SocketAddr::from(([127, 0, 0, 1], port))).acceptor(acceptor);
    Ok(server.serve(axum::Router::new().fallback(answer).into_make_service()).await?)
}

async fn post(kubeconfig: &str, requests: &str, connections: usize, count: u32, expected: &str) -> Outcome {
    let config = kube::Config::from_custom_kubeconfig(
        Kubeconfig::read_from(kubeconfig)?,
        &KubeConfigOptions::default(),
    )
    .await?;
    let requests: Vec<(&str, &str)> = requests.lines().filter_map(|line| line.split_once(' ')).collect();
    let mut clients = Vec::new();
    for _ in 0..connections {
        let client = kube::Client::try_from(config.clone())?;
        // The handshake is not part of any request's time.
        client.request_text(Request::get("/healthz").body(Vec::new())?).await.ok();
        clients.push(client);
    }
    let (sent, started) = (Cell::new(0), Instant::now());
    let connection = async |client: &kube::Client| -> Outcome<Vec<f64>> {
        let mut milliseconds = Vec::new();
        while sent.get() < count {
            let (path, body) = requests[sent.replace(sent.get() + 1) as usize % requests.len()];
            let request = Request::post(path).header(CONTENT_TYPE, "application/json").body(body.into())?;
            let asked = Instant::now();
            let answer = client.request_text(request).await?;
            milliseconds.push(asked.elapsed().as_secs_f64() * 1000.0);
            if !answer.contains(expected) {
                return Err(format!("no `{expected}` in {answer}").into());
            }
        }
        Ok(milliseconds)
    };
    let mut all = futures::future::try_join_all(clients.iter().map(connection)).await?.concat();
    let rate = f64::from(count) / started.elapsed().as_secs_f64();
    all.sort_by(f64::total_cmp);
    println!("{}", json!({"rate": rate, "p50": all[all.len() / 2], "p99": all[all.len() * 99 / 100]}));
    Ok(())
}
