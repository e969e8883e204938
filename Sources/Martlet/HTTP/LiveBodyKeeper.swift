import Foundation

/// Keeps a task's live body while it passes up through the stages, for one that rebuilds the response without it.
///
/// `Response(statusCode:headers:url:data:)` is the obvious way to change a response, and it leaves the stream behind.
package final class LiveBodyKeeper: Sendable {
    /// The latest response to a request that wanted a stream.
    private struct Kept {
        let likeness: Response.Likeness
        let wasLive: Bool
        var stream: BodyStream?
    }

    private struct State {
        var latest: Kept?
        var exchanges = 0
        var isClosed = false
    }

    private let state = Locked(State())

    /// Our transports call this themselves, since a transport that wraps one may rebuild its response too.
    package func keep(_ response: Response, to request: Request) {
        let kept = Kept(
            likeness: .init(response, to: request), wasLive: response.stream != nil, stream: response.stream)
        _ = state.withLock { state -> Kept? in
            guard !state.isClosed else { return nil }
            defer { state.latest = kept }
            return state.latest
        }
    }

    /// Lets go of the body before another exchange, which may need its connection.
    func willSend() {
        _ = state.withLock { state -> BodyStream? in
            state.exchanges += 1
            return state.latest?.stream.taken()
        }
    }

    /// A transport's response, with the body of the one that it wraps if it has left that behind.
    func receiving(_ original: Response) -> Response {
        var response = original
        if response.lacksItsBody, let stream = state.current.latest?.stream, !stream.isSpent {
            response.stream = stream
        }
        return response
    }

    /// A middleware's response, with the body that it has left behind.
    func restoring(_ original: Response, to request: Request) throws -> Response {
        guard request.wantsStream else { return original }
        var response = original
        if response.lacksItsBody { response.stream = try body(leftOutOf: response) }
        keep(response, to: request)
        return response
    }

    func close() {
        _ = state.withLock { state -> Kept? in
            state.isClosed = true
            return state.latest.taken()
        }
    }

    /// Nil if the response is meant to be empty.
    private func body(leftOutOf response: Response) throws -> BodyStream? {
        let current: State = state.current
        let latest: Kept? = current.latest
        if let latest, latest.likeness.matches(response, isAlone: current.exchanges <= 1) {
            guard latest.wasLive else { return nil }
            if let stream = latest.stream, !stream.isSpent { return stream }
        } else if latest?.wasLive != true, !response.seemsCopied {
            return nil
        }
        throw ServiceError.bodyLeftOut(kind: .invalidRequest)
    }
}
