//! Why a request has no answer. The message is shown to the user as it is.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

pub(crate) type Answer<T> = Result<T, Failure>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    status: StatusCode,
    message: String,
}

impl Failure {
    pub(crate) fn new(status: StatusCode, message: impl ToString) -> Self {
        Self { status, message: message.to_string() }
    }

    pub(crate) fn not_found(message: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    pub(crate) fn bad_request(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// The request was right, but a report's file is not.
    pub(crate) fn unreadable(message: impl ToString) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, message)
    }

    pub(crate) fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, format!("the server failed: {cause}"))
    }
}

impl From<ttl_analysis::Error> for Failure {
    fn from(error: ttl_analysis::Error) -> Self {
        use ttl_analysis::Error::{Absent, NoSuchOperation, NoSuchRank};
        match error {
            Absent(_) | NoSuchOperation { .. } | NoSuchRank { .. } => Self::not_found(error),
            ttl_analysis::Error::BadQuestion(_) => Self::bad_request(error),
            _ => Self::unreadable(error),
        }
    }
}

impl From<ttl_store::Error> for Failure {
    fn from(error: ttl_store::Error) -> Self {
        use ttl_store::Error;
        let status = match error {
            Error::Invalid(_) | Error::Cancelled(_) => StatusCode::BAD_REQUEST,
            Error::Absent(_) => StatusCode::NOT_FOUND,
            Error::Unusable(_) | Error::Read(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Error::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Error::Ssh(_) => StatusCode::BAD_GATEWAY,
            Error::Write { .. } | Error::Full(_) => StatusCode::INSUFFICIENT_STORAGE,
            Error::System(_) => return Self::internal(error),
        };
        Self::new(status, error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.status, Json(serde_json::json!({ "error": self.message }))).into_response()
    }
}
