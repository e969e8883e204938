#if os(Linux)
    import Foundation

    /// One request from its start to its end, which may take several attempts. Its variables belong to the event
    /// thread.
    final class Transfer: @unchecked Sendable {
        /// One attempt to send the request, on one connection.
        final class Attempt {
            let connection: Connection
            let stream: Int32
            let body: (any UploadReader)?
            var metrics: Response.Metrics
            /// Set if the connection has said that none of the request was written.
            var isUnsent = false
            var hasReceivedBytes = false
            /// Whether the response waits for its reader or its decoder.
            var isPaused = false
            /// Since when the body's stream has had nothing to send.
            var starvedSince: Duration?
            /// When the body stops waiting for `100 Continue`.
            var continuesAt: Duration?

            init(on connection: Connection, stream: Int32, body: (any UploadReader)?) {
                self.connection = connection
                self.stream = stream
                self.body = body
                metrics = connection.requestCount > 0 ? Response.Metrics() : connection.wire.timings
                metrics.reusedConnection = connection.requestCount > 0
                metrics.remoteAddress = connection.remoteAddress
            }
        }

        /// nginx and others end a whole HTTP/2 connection over a head that is too large for them.
        private static let largeHead = 8 << 10

        let request: Request
        let origin: String
        let receiver: Receiver

        /// The engine's number for it.
        var id = 0
        var resends = ResendPolicy()
        var attempt: Attempt?
        /// When it left the queue, for a handshake or a connection.
        var startedAt: Duration?
        /// When bytes were last received or sent. Nil while the transfer is not waiting for the server, which suspends
        /// the idle timeout.
        var quietSince: Duration?
        var isLongLived = false
        /// When its present wait in the queue began, and how long the earlier ones took; nil if there was none.
        var queuedAt: Duration?
        var timeQueued: Duration?
        /// Whether a server may have seen one of the attempts that are over.
        var wasSent = false
        /// Set once the whole response has arrived, though some of it may still have to be decoded.
        var finalMetrics: Response.Metrics?
        var decodingNode: LinkedQueue<Transfer>.Node?

        /// The request must be validated.
        init(_ request: Request, outcome: Promise<Response>) {
            self.request = request
            origin = request.origin
            receiver = Receiver(request, outcome: outcome)
        }

        var needs: Pool.Needs {
            let headSize = request.headers.reduce(request.url.absoluteString.utf8.count) {
                $0 + $1.value.utf8.count
            }
            // A large head can end a shared connection, and a body stream could not be resent after such an end. So
            // each prefers a connection of its own.
            let mustBeAlone = request.sendsStream || headSize > Self.largeHead
            return Pool.Needs(
                uploadSize: mustBeAlone ? .max : request.body?.length ?? 0, readsFile: request.body?.readsFile ?? false,
                needsHTTP1: resends.needsHTTP1, isUpgrade: request.handshake != nil)
        }

        var progress: TransferProgress.Reporter? { request.context[TransferProgress.Reporter.self] }

        /// The times so far. `connecting` has those of a connection that has not opened.
        func metrics(now: Duration, connecting: Response.Metrics? = nil) -> Response.Metrics {
            var metrics = attempt?.metrics ?? connecting ?? Response.Metrics()
            metrics.queued = timeQueued ?? .zero
            metrics.total = now - (startedAt ?? now)
            return metrics
        }
    }
#endif
