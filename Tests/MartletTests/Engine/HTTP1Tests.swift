#if os(Linux)
    @testable import Martlet
    import Testing

    /// RFC 9112, with the bytes cut anywhere.
    @Suite(.bounded) struct HTTP1Tests {
        static let ok = "HTTP/1.1 200 OK\r\n"
        static let chunked = ok + "Transfer-Encoding: chunked\r\n\r\n"
        static let hello = "Content-Length: 5\r\n\r\nhello"

        /// Gives the response whole, byte by byte, and in seeded pieces, which must all come to the same.
        func read(_ text: String, method: Request.Method = .GET, closing: Bool? = nil) throws -> (
            transcript: Conversation.Transcript, isReusable: Bool
        ) {
            var random = Seeded(state: 9112)
            let results = try ([text.utf8.count, 1] + Array(repeating: 12, count: 20)).enumerated().map { round, size in
                let conversation = Conversation(HTTP1Connection())
                let stream = try conversation.start(method)
                conversation.written()
                var rest = text.data
                while !rest.isEmpty {
                    let count = round < 2 ? size : Int.random(in: 1...size, using: &random)
                    conversation.receive(rest.prefix(count))
                    rest = rest.dropFirst(count)
                }
                if let closing { conversation.end(isOrderly: closing) }
                return (conversation[stream], conversation.connection.capacity == 1)
            }
            #expect(results.allSatisfy { $0 == results[0] })
            return results[0]
        }

        @Test(arguments: [
            ok + hello, "HTTP/1.1 200\r\n" + hello, "HTTP/1.1   200  é\n" + "content-length:5\n\nhello",
            ok + "Content-Length: 5\r\n" + hello, ok + "Content-Length: 5, 5\r\n\r\nhello",
            "HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\n" + hello,
            "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nContent-Length: 9\r\n\r\n" + ok + hello,
            chunked + "2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n", chunked + "05 ;a=\"b;c\"\nhello\n000;d\nA: b\r\nC: d\r\n\n",
            ok + "Transfer-Encoding: Chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n",
        ])
        func clearFramingKeepsTheConnection(text: String) throws {
            let (transcript, isReusable) = try read(text)
            #expect(transcript.body == "hello".data)
            #expect(transcript.endings == ["end"])
            #expect(isReusable)
        }

        @Test(arguments: [
            ok + hello + "\r\n", ok + hello + ok + hello, "\r\n" + ok + hello, "HTTP/1.0 200 OK\r\n" + hello,
            "HTTP/2 200\r\n" + hello, ok + "Connection: a, Close\r\n" + hello, ok + "Content-Length : 5\r\n\r\nhello",
            ok + "A: b\r\n c\r\n" + hello, ok + "A: b\rc\r\n" + hello, ok + "no colon\r\n" + hello,
            ok + "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n",
            ok + "Transfer-Encoding: chunked, chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n",
            ok + "Transfer-Encoding: binary\r\n" + hello, ok + "Content-Length: 5\r\r\n\r\r\nhello",
        ])
        func doubtfulFramingIsReadButEndsTheConnection(text: String) throws {
            let (transcript, isReusable) = try read(text)
            #expect(transcript.body == "hello".data)
            #expect(transcript.endings == ["end"])
            #expect(!isReusable)
        }

        @Test(arguments: [
            ("SSH-2.0-x", "not HTTP"), ("HTTP/1.1 20 OK\r\n", "not HTTP"), ("HTTP/1.1 2000\r\n", "not HTTP"),
            ("HTTP/1.1 101 Switching\r\n\r\n", "another protocol"), (ok + " A: b\r\n", "white space"),
            (ok + "A: \0\r\n", "NUL"), (ok + "Content-Length: 4\r\n" + hello, "one whole number"),
            (ok + "Content-Length: -5\r\n\r\n", "one whole number"),
            (ok + "Content-Length:\r\n\r\n", "one whole number"),
            (ok + "Transfer-Encoding: gzip, chunked\r\n\r\n", "not offered"), (chunked + "\r\n", "no size"),
            (chunked + "0x5\r\n", "no size"), (chunked + "-5\r\n", "no size"),
            (chunked + "10000000000000000\r\n", "no size"),
            (chunked + "2\r\nhello\r\n", "longer than it says"),
        ])
        func aMalformedResponseIsNamed(text: String, cause: String) throws {
            let (transcript, isReusable) = try read(text)
            #expect(transcript.endings.map { $0.contains(cause) } == [true], "\(transcript.endings)")
            #expect(!isReusable)
        }

        @Test(arguments: [
            (Request.Method.HEAD, ok + "Content-Length: 5\r\n\r\n", true), (.HEAD, chunked, true),
            (.GET, "HTTP/1.1 304 -\r\nContent-Length: 5\r\n\r\n", true), (.GET, "HTTP/1.1 204 -\r\n\r\n", true),
            (.GET, "HTTP/1.1 204 -\r\nContent-Length: 5\r\n\r\n", false), (.HEAD, ok + hello, false),
        ])
        func someResponsesHaveNoBody(method: Request.Method, text: String, keepsConnection: Bool) throws {
            let (transcript, isReusable) = try read(text, method: method)
            #expect(transcript.body.isEmpty)
            #expect(transcript.endings == ["end"])
            #expect(isReusable == keepsConnection)
        }

        @Test(arguments: [
            (ok + "\r\nhello", true, "end"), (ok + "\r\nhello", false, "cut short"), ("", true, "lost"),
            ("HTTP/1.1 100 Continue\r\n\r\n", true, "lost"), (ok, true, "head was whole"),
            (ok + "Content-Length: 6\r\n\r\nhello", true, "cut short"), (chunked + "5\r\nhello\r\n", true, "cut short"),
            (chunked + "5\r\nhello\r\n0\r\n", true, "end"),
            (chunked + "5\r\nhello\r\n0\r\nA: b\r\n", true, "cut short"),
        ])
        func whatACloseMeans(text: String, isOrderly: Bool, ending: String) throws {
            let endings = try read(text, closing: isOrderly).transcript.endings
            #expect(endings.map { $0.contains(ending) } == [true], "\(endings)")
        }

        @Test(arguments: [ok + "A: ", chunked + "1;", chunked + "0\r\nA: "])
        func noLineGrowsWithoutLimit(start: String) throws {
            let conversation = Conversation(HTTP1Connection())
            let stream = try conversation.start()
            conversation.written()
            conversation.receive(start.data + Data(repeating: UInt8(ascii: "a"), count: 256 << 10))
            #expect(conversation[stream].endings.map { $0.contains("256 KiB") } == [true])
        }

        @Test(arguments: [
            ("http://h.test", "GET / HTTP/1.1\r\nHost: h.test\r\n"),
            ("http://h.test?a#b", "GET /?a HTTP/1.1\r\nHost: h.test\r\n"),
            ("https://[fe80::1%25lo]:8443/a%2F?b", "GET /a%2F?b HTTP/1.1\r\nHost: [fe80::1]:8443\r\n"),
        ])
        func theRequestLineAndHost(url: String, start: String) throws {
            let conversation = Conversation(HTTP1Connection())
            try conversation.start(.GET, url)
            #expect(conversation.written().starts(with: start.data))
        }

        @Test func aStreamIsSentInChunksOfAnySize() throws {
            let (conversation, body) = (Conversation(HTTP1Connection()), Conversation.Body())
            try conversation.start(.POST, body: body)
            #expect(
                String(decoding: conversation.written(), as: UTF8.self).hasSuffix("Transfer-Encoding: chunked\r\n\r\n"))
            var random = Seeded(state: 1)
            for size in [1, 16, 0xFFFF, 0x10000] {
                let piece = random.data(count: size)
                body.data = piece
                #expect(conversation.written() == "\(String(size, radix: 16))\r\n".data + piece + "\r\n".data)
            }
            body.isWhole = true
            #expect(conversation.written() == "0\r\n\r\n".data)
        }

        @Test(arguments: [true, false]) func anEarlySuccessWaitsForTheUpload(serverStays: Bool) throws {
            let (conversation, body) = (Conversation(HTTP1Connection()), Conversation.Body("a".data))
            let stream = try conversation.start(.POST, body: body)
            conversation.written()
            conversation.receive((Self.ok + Self.hello).data)
            #expect(conversation[stream].endings.isEmpty)
            if !serverStays { conversation.end() }
            body.isWhole = true
            conversation.written()
            #expect(
                conversation[stream].endings.map { $0.contains(serverStays ? "end" : "upload was cut off") } == [true])
            #expect(conversation.connection.capacity == (serverStays ? 1 : 0))
        }

        @Test func oddFieldsReadLikeCleanOnes() throws {
            let conversation = Conversation(HTTP1Connection())
            let stream = try conversation.start()
            conversation.written()
            conversation.receive((Self.ok + "A: b\r\n \r\nC:\r\n d\r\n").data + [0xE9] + ": e\r\n\r\n".data)
            #expect(conversation[stream].headers == ["A": "b", "C": "d", "é": "e"])
        }

        @Test func theHeadOfARefusalStopsTheUpload() throws {
            let (conversation, body) = (Conversation(HTTP1Connection()), Conversation.Body())
            try conversation.start(.POST, body: body)
            conversation.written()
            conversation.receive("HTTP/1.1 413 -\r\n\r\n".data)
            body.data = "more".data
            #expect(conversation.written().isEmpty)
        }

        @Test func aResetDoesNotCostARefusalItsStatus() throws {
            let conversation = Conversation(HTTP1Connection())
            let stream = try conversation.start(.POST, data: "body".data)
            conversation.written()
            conversation.receive("HTTP/1.1 413 -\r\n\r\nno".data)
            conversation.end(isOrderly: false)
            #expect(conversation[stream] == .init(status: 413, body: "no".data, endings: ["end"]))
        }

        @Test(arguments: [(false, "expectationFailed"), (true, "end")])
        func status417AsksForAResendOnlyBeforeTheBody(isSent: Bool, ending: String) throws {
            let conversation = Conversation(HTTP1Connection())
            let stream = try conversation.start(.POST, data: Data(count: 3 << 20))
            conversation.written()
            if isSent { conversation.connection.resumeUpload(stream) }
            conversation.written()
            conversation.receive(("HTTP/1.1 417 -\r\n" + Self.hello).data)
            #expect(conversation[stream].endings == [ending])
        }

        @Test func aRefusalEndsTheUploadAndTheConnection() throws {
            let conversation = Conversation(HTTP1Connection())
            let stream = try conversation.start(.POST, body: Conversation.Body("a".data))
            conversation.written()
            conversation.connection.noteWriteFailure()
            conversation.receive(("HTTP/1.1 413 -\r\n" + Self.hello).data)
            #expect(conversation[stream].endings == ["end"])
            #expect(conversation.connection.capacity == 0)
        }

        @Test(arguments: [("HTTP/1.1 100 -\r\n\r\n", true), (ok + hello, true), ("HTTP/1.1 401 -\r\n" + hello, false)])
        func aLargeBodyWaitsForLeave(answer: String, isSent: Bool) throws {
            let conversation = Conversation(HTTP1Connection())
            try conversation.start(.PUT, data: Data(count: 3 << 20))
            #expect(String(decoding: conversation.written(), as: UTF8.self).hasSuffix("Expect: 100-continue\r\n\r\n"))
            conversation.receive(answer.data)
            #expect(conversation.written().count == (isSent ? 3 << 20 : 0))
        }

        @Test func whatComesBeforeTheRequestIsNoAnswerToIt() throws {
            let conversation = Conversation(HTTP1Connection())
            let stream = try conversation.start(.POST)
            conversation.receive(("HTTP/1.1 408 -\r\n" + Self.hello).data)
            #expect(conversation[stream] == .init(endings: ["unsent"]))
            #expect(conversation.written().isEmpty)
        }
    }
#endif
