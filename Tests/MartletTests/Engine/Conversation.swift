#if os(Linux)
    @testable import Martlet

    /// Plays the server to one of the two protocols, with no socket. libFuzzer uses it, so it imports no test framework.
    final class Conversation {
        /// What a stream has been told.
        struct Transcript: Equatable {
            var status: Int?
            var headers = Request.Headers()
            var body = Data()
            var trailers = Request.Headers()
            /// "end", a failure's name, or an error's message. A stream must have no more than one.
            var endings: [String] = []
        }

        /// A request's body, of which the test says how much there is so far.
        final class Body: UploadReader {
            var data: Data
            var isWhole: Bool

            init(_ data: Data = Data(), isWhole: Bool = false) { (self.data, self.isWhole) = (data, isWhole) }

            func readAvailable(into buffer: UnsafeMutableRawBufferPointer) -> Int? {
                guard !data.isEmpty else { return isWhole ? 0 : nil }
                let count = data.prefix(buffer.count).copyBytes(to: buffer)
                data = data.dropFirst(count)
                return count
            }
        }

        let connection: any HTTPConnection
        private(set) var streams: [Int32: Transcript] = [:]

        init(_ connection: any HTTPConnection) { self.connection = connection }

        /// An HTTP/2 connection whose prefaces have been exchanged.
        static func http2(streams: Int = 100) throws -> Conversation {
            let conversation = Conversation(try HTTP2Connection())
            conversation.written()
            conversation.receive(H2Frame.settings(streams: streams).bytes + H2Frame(.settings, flags: 1).bytes)
            conversation.written()
            return conversation
        }

        subscript(stream: Int32) -> Transcript { streams[stream] ?? Transcript() }

        /// Starts a request, whose body is either `data` or the stream `body`. Nothing is written yet.
        @discardableResult
        func start(
            _ method: Request.Method = .GET, _ url: String = "http://h.test/", headers: Request.Headers = [:],
            data: Data? = nil, body: Body? = nil
        ) throws -> Int32 {
            var request = Request(method, url: URL(string: url)!, headers: headers, body: data.map(Request.Body.init))
            if body != nil { request.body = Request.Body(stream: BodyStream(AsyncStream<Data> { nil })) }
            let outgoing = OutgoingRequest(try request.validated()) { _ in body ?? Body(data ?? Data(), isWhole: true) }
            return connection.start(outgoing) ?? -1
        }

        /// All that the client has to send.
        @discardableResult
        func written() -> Data {
            var output = OutputBuffer()
            var all = Data()
            repeat {
                output.consume(output.count)
                connection.fill(&output)
                all += output.bytes
                takeEvents()
            } while !output.isEmpty
            return all
        }

        func receive(_ data: Data) {
            data.withUnsafeBytes { bytes in
                if !bytes.isEmpty { connection.receive(bytes) }
                takeEvents()
            }
        }

        func end(isOrderly: Bool = true) {
            connection.noteEnd(cause: isOrderly ? nil : ServiceError(.connection, "Reset"))
            takeEvents()
        }

        func takeEvents() {
            while let (stream, event) = connection.nextEvent() {
                var transcript = streams.removeValue(forKey: stream) ?? Transcript()
                switch event {
                case .head(let head, _): (transcript.status, transcript.headers) = (head.statusCode, head.headers)
                case .body(let bytes): transcript.body += bytes
                case .trailers(let trailers): transcript.trailers = trailers
                case .end: transcript.endings.append("end")
                case .failed(.error(let error)):
                    transcript.endings.append((error as? ServiceError)?.message ?? "\(error)")
                case .failed(let failure): transcript.endings.append(String("\(failure)".prefix { $0 != "(" }))
                default: break
                }
                streams[stream] = transcript
            }
        }
    }

    extension Conversation {
        static let sampleFrames = Data(
            [
                H2Frame.head(1, [":status": "200", "content-length": "2"]), .widen(0, by: 9),
                .head(3, [":status": "103"]),
                .body(1, "hi"), .head(3), .head(3, ["a": "b"], ends: true), .reset(5, code: 7), .goAway(last: 3),
            ].flatMap(\.bytes))

        /// What becomes of some requests when the server sends these pieces, and then closes the connection.
        static func transcripts(of pieces: [Data], isHTTP2: Bool) throws -> [Transcript] {
            let conversation = isHTTP2 ? try http2() : Conversation(HTTP1Connection())
            var streams = [try conversation.start()]
            if isHTTP2 { streams += [try conversation.start(.POST, body: Body()), try conversation.start(.HEAD)] }
            for piece in pieces {
                conversation.written()
                conversation.receive(piece)
            }
            conversation.written()
            conversation.end()
            return streams.map { conversation[$0] }
        }
    }

    /// One frame of HTTP/2.
    struct H2Frame: Sendable {
        enum Kind: UInt8 {
            case data, headers, priority, reset, settings, push, ping, goAway, windowUpdate, continuation
        }

        var kind: Kind
        var flags: UInt8
        var stream: Int32
        var payload: Data

        init(_ kind: Kind, flags: UInt8 = 0, stream: Int32 = 0, _ payload: Data = Data()) {
            (self.kind, self.flags, self.stream, self.payload) = (kind, flags, stream, Data(payload))
        }

        /// Takes a frame off the front, if it is whole.
        init?(from input: inout Data) {
            let length = Self.number(input.prefix(3))
            guard input.count >= 9 + length, let kind = Kind(rawValue: input[input.startIndex + 3]) else { return nil }
            let stream = Int32(Self.number(input.dropFirst(5).prefix(4)))
            self.init(kind, flags: input[input.startIndex + 4], stream: stream, input.dropFirst(9).prefix(length))
            input = input.dropFirst(9 + length)
        }

        static func all(in data: Data) -> [H2Frame] {
            var rest = data
            return Array(AnyIterator { H2Frame(from: &rest) })
        }

        var bytes: Data {
            Self.word(payload.count).dropFirst() + [kind.rawValue, flags] + Self.word(Int(stream)) + payload
        }
        var endsStream: Bool { flags & 1 != 0 }
        /// The code of a reset, or the size of a window's update.
        var number: Int { Self.number(payload) }

        static func settings(streams: Int) -> H2Frame { H2Frame(.settings, [0, 3] + word(streams)) }

        /// The fields are short, and written as they are.
        static func head(
            _ stream: Int32, _ fields: KeyValuePairs<String, String> = [":status": "200"], ends: Bool = false
        )
            -> H2Frame
        {
            let block = fields.flatMap { [0, UInt8($0.utf8.count)] + $0.utf8 + [UInt8($1.utf8.count)] + $1.utf8 }
            return H2Frame(.headers, flags: ends ? 5 : 4, stream: stream, Data(block))
        }

        static func body(_ stream: Int32, _ text: String, ends: Bool = true) -> H2Frame {
            H2Frame(.data, flags: ends ? 1 : 0, stream: stream, Data(text.utf8))
        }

        static func reset(_ stream: Int32, code: Int) -> H2Frame { H2Frame(.reset, stream: stream, word(code)) }
        static func goAway(last: Int32, code: Int = 0) -> H2Frame { H2Frame(.goAway, word(Int(last)) + word(code)) }
        static func widen(_ stream: Int32, by size: Int) -> H2Frame {
            H2Frame(.windowUpdate, stream: stream, word(size))
        }

        private static func word(_ value: Int) -> Data { withUnsafeBytes(of: UInt32(value).bigEndian) { Data($0) } }
        private static func number(_ bytes: Data) -> Int { bytes.reduce(0) { $0 << 8 | Int($1) } }
    }
#endif
