#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// One connection to a server, which closes when this object is released. Times are an `AttentiveClock`'s.
    ///
    /// libcurl has no way to choose or to close a connection. So each lives in a share handle of its own, where libcurl
    /// is never allowed to open a second.
    final class CurlConnection {
        enum Kind {
            /// The TLS handshake has yet to tell.
            case unknown
            case http1
            case http2
        }

        /// How long others may wait for a new HTTP/2 connection to hear from its server, before it has sent anything
        /// and after its first bytes, which are not always its settings.
        private static let firstBytesWait: Duration = .milliseconds(500)
        private static let settingsWait: Duration = .milliseconds(50)
        /// How many bytes of abandoned responses later requests may have to read past.
        private static let wasteLimit: Int64 = 2 << 20

        let origin: String
        let share: UnsafeMutableRawPointer
        private(set) var kind: Kind
        /// There are several only while a host's addresses are tried side by side.
        var sockets: [Int32] = []
        /// Kept alive, since libcurl calls it to close the sockets.
        var watcher: SocketWatcher?

        /// Whether a request has gone out on it.
        private(set) var isEstablished: Bool = false
        /// Whether the head of a response has come.
        private(set) var hasAnswered: Bool = false
        /// When the first request went out that has been followed by nothing from the server.
        private(set) var unansweredSince: Duration?
        /// Until when others wait for a new HTTP/2 connection's first response.
        private(set) var settlesAt: Duration = .zero
        /// The last stream that the server may act on, once it has sent GOAWAY.
        private(set) var lastAcceptedStream: Int?

        /// How many transfers are on it, how many of those are paused, and how many it can carry over HTTP/2.
        var users: Int = 0
        var pausedUsers: Int = 0
        var capacity: Int = ConnectionLimit.streams
        /// Whether the transfer that is on it must be alone.
        var isExclusive = false
        /// Whether it takes no more transfers.
        var isRetired: Bool = false
        /// Whether it was given to a stream that has its head.
        var isStreaming: Bool = false
        /// Abandoned responses that wait, paused, until the connection's other transfers are over.
        var parked: [CurlHandle] = []
        /// The transfers on it that send a stream.
        var streamedUploads: [CurlTransfer] = []
        private var waste: Int64 = 0
        var idle: (place: WaitingLine<CurlConnection>.Place, since: Duration)?

        init(origin: String, kind: Kind) throws {
            guard let share = martlet_curl_share_init() else { throw ServiceError.libcurlOutOfMemory }
            self.origin = origin
            self.share = share
            self.kind = kind
            guard martlet_share_connections(share) == 0 else {
                throw ServiceError.invalid("This libcurl is older than 7.57, and cannot keep connections apart")
            }
        }

        deinit { _ = martlet_curl_share_cleanup(share) }

        var isOpen: Bool { isEstablished && !sockets.isEmpty && lastAcceptedStream == nil }

        var isPaused: Bool { users > 0 && pausedUsers == users }

        var hasHungUp: Bool {
            guard let socket = sockets.first else { return false }
            var watched = pollfd(fd: socket, events: Int16(M_POLLRDHUP), revents: 0)
            return poll(&watched, 1, 0) == 1 && watched.revents & watched.events != 0
        }

        /// Whether one more transfer may be able to join those that it has, now or after its handshake.
        var hasRoom: Bool { kind == .unknown || kind == .http2 && isOpen && users < capacity }

        /// Whether a transfer can join those that it has right now.
        func accepts(_ transfer: CurlTransfer, now: Duration) -> Bool {
            guard kind == .http2, hasRoom, !isExclusive, !transfer.mustBeAlone else { return false }
            if hasAnswered { return true }
            if CurlLibrary.joinsOnlyAfterAResponse { return false }
            // The server's settings may allow fewer streams than libcurl assumes until it has read them.
            return !transfer.mustNotBeRefused || now >= settlesAt
        }

        func isSlowToAnswer(now: Duration) -> Bool { kind == .http2 && !hasAnswered && now >= settlesAt }

        func noteRequest(now: Duration) {
            isEstablished = true
            unansweredSince = unansweredSince ?? now
        }

        func noteKind(isHTTP2: Bool, now: Duration) {
            isEstablished = true
            kind = isHTTP2 ? .http2 : .http1
            settlesAt = now + Self.firstBytesWait
        }

        func noteReadable(now: Duration) {
            if !CurlLibrary.joinsOnlyAfterAResponse { settlesAt = min(settlesAt, now + Self.settingsWait) }
        }

        func noteBytes() { unansweredSince = nil }

        func noteAnswer() {
            isEstablished = true
            hasAnswered = true
        }

        /// Counts what may still come of an abandoned response. Returns false once there has been too much.
        func tolerates(waste bytes: Int64) -> Bool {
            waste += min(bytes, Self.wasteLimit)
            return waste < Self.wasteLimit
        }

        /// A server may send several, each with the same number or a lower one.
        func noteGoAway(lastStream: Int) { lastAcceptedStream = min(lastAcceptedStream ?? lastStream, lastStream) }
    }

    extension CurlConnection: Hashable {
        static func == (left: CurlConnection, right: CurlConnection) -> Bool { left === right }

        func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
    }
#endif
