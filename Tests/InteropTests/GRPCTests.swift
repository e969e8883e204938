#if os(Linux)
    import Martlet
    import Testing

    /// A message as gRPC frames it: a flag, and a length in four bytes.
    private func framed(_ text: String) -> Data { [0, 0, 0, 0, UInt8(text.utf8.count)] + Data(text.utf8) }

    @Suite(.bounded, .needs(.grpc)) struct GRPCTests {
        let service: WebService = {
            var service = Server.grpc.service(CurlTransport(route: .direct, http: .http2PriorKnowledge))
            service.options += [.Header("Content-Type", "application/grpc"), .Header("TE", "trailers")]
            return service
        }()

        @Test func unaryCallsShareOneConnection() async throws {
            let calls = (0..<50).map { service.POST("/test.Echo/Once", options: [.Body(framed("ale \($0)"))]) }
            var newConnections = 0
            for (number, call) in calls.enumerated() {
                let response = try await call.value
                #expect(response.data == framed("ale \(number)"))
                #expect(response.trailers["grpc-status"] == "0")
                #expect(response.metrics?.protocolName == "HTTP/2")
                if response.metrics?.reusedConnection == false { newConnections += 1 }
            }
            #expect(newConnections == 1)
        }

        @Test(arguments: [("pale ale", "0", ""), ("pale ale lose stout", "15", "The rest is gone")])
        func onlyTheTrailersTellHowAStreamEnded(words: String, status: String, message: String) async throws {
            let stream = try await service.stream(.POST, "/test.Echo/Words", options: [.Body(framed(words))])
            #expect(stream.response.statusCode == 200)
            #expect(stream.response.headers["grpc-status"] == nil)
            #expect(try await stream.data() == framed("pale") + framed("ale"))
            #expect(stream.trailers["grpc-status"] == status)
            #expect(stream.trailers["grpc-message"]?.removingPercentEncoding ?? "" == message)
        }

        @Test func aFailureBeforeAnyMessageComesInTheHeaders() async throws {
            let response = try await service.POST("/test.Echo/Absent", options: [.Body(framed(""))]).value
            #expect(response.headers["grpc-status"] == "12")
        }

        @Test func bothEndsStreamAtOnce() async throws {
            let (messages, input) = AsyncStream<Data>.makeStream()
            input.yield(framed("first"))
            let stream = try await service.stream(
                .POST, "/test.Echo/Each", options: [.BodyStream(messages), .IdleTimeout(nil)])
            var received = Data()
            for try await piece in stream.bytes {
                received += piece
                guard received == framed("first") else { continue }
                #expect(stream.trailers.isEmpty)
                input.yield(framed("second"))
                input.finish()
            }
            #expect(received == framed("first") + framed("second"))
            #expect(stream.trailers["grpc-status"] == "0")
        }
    }
#endif
