import Martlet
import MartletTesting
import Testing

/// Port 1 is reserved, so no test's server can take it.
private let closed = "http://127.0.0.1:1"

private func failure(of task: ServiceTask) async -> ServiceError? {
    await #expect(throws: ServiceError.self) { try await task.value }
}

@Suite(.bounded) struct UnsentTests {
    static let requests: [(Request.Method, [Request.Option])] = [
        (.GET, []), (.POST, []), (.POST, [.BodyText("ale")]), (.POST, [.Body(Data())]),
    ]

    static var refusal: Reply {
        var error = ServiceError(.connection, "Refused")
        error.isUnsent = true
        return .error(error)
    }

    @Test(arguments: Wire.allCases) func aRefusedConnectionIsUnsent(wire: Wire) async throws {
        let (_, service) = try wire.connect()
        for (method, options) in Self.requests {
            #expect(await failure(of: service.request(method, closed, options: options))?.isUnsent == true)
        }
    }

    /// By the name localhost, one of two addresses may refuse first.
    @Test(arguments: Wire.allCases) func aRequestThatWasReadIsNot(wire: Wire) async throws {
        for (method, options) in Self.requests {
            let (server, service) = try wire.connect()
            server.on(nil, "/", reply: .error(Oops()))
            let task = service.request(method, "http://localhost:\(server.url.port!)/", options: options)
            #expect(await failure(of: task)?.isUnsent == false)
        }
    }

    @Test(arguments: Wire.allCases) func norIsOneWhoseResendIsRefused(wire: Wire) async throws {
        for (method, options) in Self.requests {
            let (server, service) = try wire.connect()
            server.on(.GET, "/warm", reply: .status(200))
            server.on(nil, "/") { [unowned server] _ in
                server.stop()
                return .error(Oops())
            }
            _ = try await service.GET("/warm").value
            #expect(await failure(of: service.request(method, "/", options: options))?.isUnsent == false)
        }
    }

    @Test(arguments: Wire.allCases) func aPostToAServerThatHasGoneIsUnsent(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        server.on(.GET, "/", reply: .status(200))
        _ = try await service.GET().value
        #expect(await failure(of: service.POST(closed, options: [.BodyText("ale")]))?.isUnsent == true)
    }

    @Test(arguments: Wire.allCases) func aRequestThatWasRedirectedIsNot(wire: Wire) async throws {
        var (server, service) = try wire.connect()
        service.middleware = [.retry(clock: InstantClock())]
        server.on(.POST, "/", reply: .redirect(to: closed, status: 307))
        let error = await failure(of: service.POST(options: [.BodyText("ale")]))
        #expect(error?.isUnsent == false)
        #expect(error?.attempts == 1)
    }

    @Test func aDataSourceDoesNotSay() async {
        var service = WebService(baseURLString: closed)
        service.dataTaskSource = URLSession(configuration: .ephemeral)
        #expect(await failure(of: service.POST())?.isUnsent == false)
    }

    @Test func aRequestThatCannotBeMadeIsUnsent() async {
        var (_, service) = stubbed()
        #expect(await failure(of: service.GET("ftp://h.test"))?.isUnsent == true)
        service.middleware = [.prepare { $0.headers["Bad Name"] = "1" }]
        #expect(await failure(of: service.GET())?.isUnsent == true)
    }

    @Test func retryResendsAnUnsentPost() async throws {
        var (stub, service) = stubbed()
        stub.on(.POST, "/", reply: Self.refusal, Self.refusal, .text("done"))
        service.middleware = [.retry(clock: InstantClock())]
        #expect(try await service.POST().value.text() == "done")
        #expect(stub.requests.count == 3)
    }

    #if os(Linux)
        @Test func failoverResendsABodyStreamThatWasNeverRead() async throws {
            var (server, service) = try Wire.curl.connect()
            server.on(.POST, "/") { .data(try $0.body?.data() ?? Data()) }
            service.middleware = [
                ClosureMiddleware { [url = server.url] request, next in
                    do { return try await next.send(request) } catch let error as ServiceError where error.isUnsent {
                        var other = request
                        other.url = url
                        return try await next.send(other)
                    }
                }
            ]
            #expect(
                try await service.POST(closed, options: [.BodyStream(pieces("pale ", "ale"))]).value.text()
                    == "pale ale")
        }
    #endif

    @Test func anEarlierAttemptThatWasSentCounts() async {
        var (stub, service) = stubbed()
        stub.on(.PUT, "/", reply: .status(503), Self.refusal)
        service.middleware = [.retry(clock: InstantClock())]
        #expect(await failure(of: service.PUT())?.isUnsent == false)
    }

    @Test func aRefreshThatCannotConnectDoesNotMakeItsRequestUnsent() async {
        var (stub, service) = stubbed(reply: .status(401))
        let (_, provider) = stubbed(reply: Self.refusal)
        service.middleware = [
            .retry(clock: InstantClock()), .bearer(token: "old") { _ in try await provider.POST().value.text() },
        ]
        #expect(await failure(of: service.POST())?.isUnsent == false)
        #expect(stub.requests.count == 1)
    }

    /// The first exchange is a new request, and the second is the task's own.
    @Test(arguments: [true, false], [true, false]) func aRebuiltRequestCountsAndARelatedOneDoesNot(
        isNetwork: Bool, isRelated: Bool
    ) async {
        var (stub, service) = stubbed()
        stub.on(.POST, "/", reply: .status(503), Self.refusal)
        let middleware = ClosureMiddleware { request, next in
            _ = try await next.send(
                isRelated ? request.related(.POST, url: request.url) : Request(.POST, url: request.url))
            return try await next.send(request)
        }
        if isNetwork { service.networkMiddleware = [middleware] } else { service.middleware = [middleware] }
        #expect(await failure(of: service.POST())?.isUnsent == isRelated)
    }

    @Test func everyCallerOfASharedTransferLearnsIt() async {
        let (stub, service) = stubbed(reply: Self.refusal.delayed(by: .milliseconds(50)))
        for task in (0..<3).map({ _ in service.GET(options: [.ShareTransfer(true)]) }) {
            #expect(await failure(of: task)?.isUnsent == true)
        }
        #expect(!stub.requests.isEmpty)
    }

    @Test(arguments: [Reply.status(503), refusal]) func theErrorCountsTheAttempts(reply: Reply) async {
        var (_, service) = stubbed(reply: reply)
        #expect(await failure(of: service.GET())?.description.contains("attempts") == false)
        service.middleware = [.retry(maxAttempts: 4, clock: InstantClock())]
        let error = await failure(of: service.GET("/ales"))
        #expect(error?.attempts == 4)
        #expect(error?.description.hasSuffix("(GET https://h.test/ales, after 4 attempts)") == true)
    }
}
