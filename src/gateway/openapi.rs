//! Completes the OpenAPI document that the routes have generated.

use serde_json::{Value, json};
use utoipa::OpenApi;

use super::{
    problem::{PROBLEM_JSON, Problem},
    schema::{Id, Name, Time},
};

#[derive(OpenApi)]
#[openapi(info(
    title = "wonder",
    description = "\
    Wonder trading and competitive matchmaking. A write is answered once it is committed, and is \
    safe to repeat. After a 503 or no answer, send it again, to any node. Answers may gain fields, \
    and lists of names such as `status` and `code` may grow."
))]
#[openapi(components(schemas(Problem, Id, Name, Time)))]
pub(super) struct Document;

/// The problems that any route behind a key can answer with.
const COMMON_PROBLEMS: [(&str, &str); 5] = [
    ("401", "There is no valid key or player token."),
    ("403", "The key or token is too weak for this."),
    ("422", "The request breaks its schema. Nothing was changed."),
    ("429", "The player token has passed its rate."),
    ("503", "An overload or an outage. Send the request again."),
];

/// The same for a route that has a body.
const BODY_PROBLEMS: [(&str, &str); 3] = [
    ("400", "The body is not a JSON object."),
    ("408", "The body came too slowly."),
    ("413", "The body is too large."),
];

/// Adds what all routes share: the bearer, and a problem document for each status from 400 on.
pub(super) fn complete(generated: &utoipa::openapi::OpenApi) -> Value {
    let mut document = json!(generated);
    document["security"] = json!([{ "bearer": [] }]);
    document["components"]["securitySchemes"]["bearer"] = json!({
        "type": "http",
        "scheme": "bearer",
        "description": "The API key, the admin key or a player token.",
    });
    let schemas = json!({ "components": document["components"] });
    for operation in members(&mut document["paths"]).flat_map(members) {
        let is_open = operation.get("security").is_some();
        let has_body = operation.get("requestBody").is_some();
        if has_body && takes_empty_object(&operation["requestBody"], &schemas) {
            operation["requestBody"]["required"] = false.into();
        }
        let Some(responses) = operation["responses"].as_object_mut() else {
            continue;
        };
        let common = COMMON_PROBLEMS.iter().filter(|_| !is_open);
        for (status, description) in common.chain(BODY_PROBLEMS.iter().filter(|_| has_body)) {
            let response = json!({ "description": description });
            responses.entry(*status).or_insert(response);
        }
        for (_, response) in responses.iter_mut().filter(|it| it.0.as_str() >= "400") {
            let schema = json!({ "$ref": "#/components/schemas/Problem" });
            response["content"] = json!({ PROBLEM_JSON: { "schema": schema } });
        }
    }
    document
}

/// No body counts as an empty object, so such a body can be left out.
fn takes_empty_object(body: &Value, document: &Value) -> bool {
    let reference = body["content"]["application/json"]["schema"]["$ref"].as_str();
    let schema = reference.and_then(|it| document.pointer(it.strip_prefix('#')?));
    schema.is_some_and(|it| it["type"] == "object" && it.get("required").is_none())
}

fn members(object: &mut Value) -> impl Iterator<Item = &mut Value> {
    (object.as_object_mut().into_iter()).flat_map(|object| object.values_mut())
}
