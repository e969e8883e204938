import Foundation

extension ServiceError: LocalizedError {
    /// A short English sentence for the app's user, which is also the `localizedDescription`.
    ///
    /// It quotes neither the request nor the server. ``description`` has the details.
    public var errorDescription: String? {
        if isOffline { return "You appear to be offline." }
        return switch kind {
        case .invalidRequest: "The request could not be made."
        case .connection: "The connection to the server failed."
        case .tls: "A secure connection to the server could not be made."
        case .timedOut: "The request took too long."
        case .cancelled: "The request was cancelled."
        case .status: "The server could not complete the request\(statusCode.map { " (error \($0))" } ?? "")."
        case .decoding: "The server's response could not be read."
        case .tooManyRedirects: "The server redirected the request too many times."
        case .tooLarge: "There was too much data."
        case .notCached: "This is not available offline."
        case .file: "A file could not be read or saved."
        case .authentication: "You need to sign in again."
        }
    }
}

extension ServiceError: CustomNSError {
    /// `Martlet.ServiceError`
    public static var errorDomain: String { "Martlet.ServiceError" }

    /// A number for the kind, by which a crash reporter can group errors. It never changes.
    public var errorCode: Int {
        switch kind {
        case .invalidRequest: 101
        case .connection: 102
        case .tls: 103
        case .timedOut: 104
        case .cancelled: 105
        case .status: 106
        case .decoding: 107
        case .tooManyRedirects: 108
        case .tooLarge: 109
        case .notCached: 110
        case .file: 111
        case .authentication: 112
        }
    }

    /// Both descriptions. The `underlyingError` is left out, since it is not redacted.
    public var errorUserInfo: [String: Any] {
        [NSLocalizedDescriptionKey: errorDescription ?? "", NSDebugDescriptionErrorKey: description]
    }
}
