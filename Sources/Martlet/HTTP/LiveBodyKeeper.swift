import Foundation

/// Keeps a task's live body while it passes up through the stages, for one that rebuilds the response without it.
///
/// `Response(statusCode:headers:url:data:)` is the obvious way to change a response, and it leaves the stream behind.
package final class LiveBodyKeeper: Sendable {
    private struct Kept {
        let stream: BodyStream
        /// The URL that was asked for and the one that answered. A rebuilt response has either.
        let urls: [URL]
    }

    private struct State {
        var latest: Kept?
        /// Those of unread bodies that were let go.
        var lostURLs: [URL] = []
        var isClosed: Bool = false
    }

    private let state = Locked(State())

    /// Our transports call this themselves, since a transport that wraps one may rebuild its response too.
    package func keep(_ response: Response, to request: Request) {
        guard let stream = response.stream else { return }
        _ = state.withLock { state -> Kept? in
            guard !state.isClosed else { return nil }
            defer { state.latest = Kept(stream: stream, urls: [request.url, response.url]) }
            return state.latest
        }
    }

    /// Lets go of the body before another exchange, which may need its connection.
    func willSend(_ request: Request) {
        guard let old = state.withLock({ $0.latest.taken() }), !old.stream.isSpent else { return }
        if !old.urls.contains(request.url) { state.withLock { $0.lostURLs += old.urls } }
    }

    /// A stage's response, with the body that it left behind.
    func restoring(_ original: Response, to request: Request) throws -> Response {
        guard request.wantsStream else { return original }
        var response: Response = original
        if response.isSuccess, response.isHollow { response.stream = try bodyLeftBehind(at: response.url) }
        keep(response, to: request)
        return response
    }

    func close() {
        _ = state.withLock { state -> Kept? in
            state.isClosed = true
            return state.latest.taken()
        }
    }

    private func bodyLeftBehind(at url: URL) throws -> BodyStream? {
        let current: State = state.current
        let unread: Kept? = current.latest?.stream.isSpent == false ? current.latest : nil
        if let unread, unread.urls.contains(url) { return unread.stream }
        guard unread != nil || current.lostURLs.contains(url) else { return nil }
        throw ServiceError.invalid(
            "A middleware or transport made a new response, and left out the stream of the old one")
    }
}
