import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct HandlerTests {
    let service = stubbed(reply: .json(["name": "a"])).1
    let log = Log<String>()

    @Test func runInOrderAcrossQueues() async {
        let concurrent = DispatchQueue(label: "test", attributes: .concurrent)
        let task = service.GET()
        for index in 0..<30 {
            task.response(queue: concurrent) { _, _ in
                dispatchPrecondition(condition: .onQueue(concurrent))
                Thread.sleep(forTimeInterval: 0.001)
                log.add("q\(index)")
            }
            .responseJSON { _ in
                MainActor.assertIsolated()
                log.add("m\(index)")
            }
        }
        await task.finished()
        #expect(log.all == (0..<30).flatMap { ["q\($0)", "m\($0)"] })
    }

    @Test func everyKindOfHandlerGetsItsValue() async {
        final class Mutable: Decodable { var name: String }
        await service.GET()
            .responseJSON { (model: Mutable) in log.add(model.name) }
            .responseJSON(Brewer.self, queue: .global()) { log.add($0.name) }
            .responseJSON(queue: .global()) { log.add($0["name"].string ?? "") }
            .responseString { log.add($0) }
            .responseString(queue: .global()) { log.add($0) }
            .responseError { _ in log.add("error") }
            .finished()
        #expect(log.all == ["a", "a", "a", #"{"name":"a"}"#, #"{"name":"a"}"#])
    }

    @Test func decodingHappensOffMain() async {
        struct Probe: Decodable {
            init(from decoder: any Decoder) { dispatchPrecondition(condition: .notOnQueue(.main)) }
        }
        await service.GET().responseJSON { (_: Probe) in log.add("ran") }.finished()
        #expect(log.all == ["ran"])
    }

    @MainActor @Test func aLateHandlerRunsButNeverInline() async {
        let task = service.GET()
        await task.finished()
        task.response { _, _ in log.add("handler") }
        log.add("caller")
        await task.finished()
        #expect(log.all == ["caller", "handler"])
    }

    @Test func anUnheldTaskRunsAndFreesItself() async throws {
        final class Token: Sendable {}
        weak var task: ServiceTask?
        weak var token: Token?
        do {
            let (held, captured) = (service.GET(options: [.Timeout(.seconds(600))]), Token())
            held.response { _, _ in log.add("\(type(of: captured)) \(type(of: held))") }
            (task, token) = (held, captured)
        }
        try await eventually { task == nil && token == nil }
        #expect(log.all == ["Token ServiceTask"])
    }

    @Test(arguments: [true, false]) func aThrowReachesLaterErrorHandlersUnwrapped(byThrow: Bool) async throws {
        let task = service.GET()
        await task.responseError { _ in log.add("early") }
            .response { _, _ in if byThrow { throw Oops() } else { task.throwError(Oops()) } }
            .response { _, _ in log.add("skipped") }
            .responseError { log.add("\($0 is Oops)") }
            .responseError(queue: .global()) { log.add("\($0 is Oops)") }
            .finished()
        #expect(log.all == ["true", "true"])
        #expect(try await task.value.statusCode == 200)
    }

    @Test func aFailureWithNoErrorHandlerAfterItGoesToTheNearestBefore() async throws {
        await service.GET()
            .responseError { _ in log.add("farther") }
            .responseError { log.add("nearest \($0.failure == .decoding)") }
            .responseError(Brewer.self) { _ in log.add("only for a status") }
            .responseJSON { (_: [Int]) in log.add("success") }
            .responseError(Brewer.self) { _ in log.add("only for a status") }
            .finished()
        #expect(log.all == ["nearest true"])
        service.GET().responseError(queue: .global()) { log.add("unheld \($0 is Oops)") }.response { _, _ in
            throw Oops()
        }
        try await eventually { log.all == ["nearest true", "unheld true"] }
    }

    @Test func anErrorHandlerThatNeverRanIsFreed() async throws {
        final class Owner: @unchecked Sendable { var task: ServiceTask? }
        weak var freed: Owner?
        do {
            let owner = Owner()
            owner.task = service.GET().responseError { _ in log.add("\(owner)") }
            freed = owner
        }
        try await eventually { freed == nil }
        #expect(log.all.isEmpty)
    }

    @Test func statusIsCheckedAfterMiddleware() async throws {
        struct Forgive: Middleware {
            func send(_ request: Request, next: any Transport) async throws -> Response {
                var response = try await next.send(request)
                response.statusCode = 200
                return response
            }
        }
        var service = stubbed(reply: .text("gone", status: 404, headers: ["X-Why": "old"])).1
        let error = await expectFailure(.status, "404") { try await service.GET("/x?key=hunter2").value }
        #expect(error?.response?.headers["x-why"] == "old" && error?.response?.data == "gone".data)
        #expect(error?.description.contains("GET https://h.test/x?key=REDACTED") == true)
        #expect(try await service.GET(options: [.AcceptStatus(200..<600)]).value.statusCode == 404)
        #expect(try await service.GET(options: [.AcceptStatus([200, 404])]).value.statusCode == 404)
        service.middleware = [Forgive()]
        #expect(try await service.GET().value.statusCode == 200)
        await expectFailure(.status) { try await service.GET(options: [.AcceptStatus(201...204)]).value }
    }

    @MainActor @Test func cancelSkipsAHandlerThatHasNotStarted() async throws {
        let task = service.GET()
        _ = try await task.value
        task.response { _, _ in log.add("success") }.responseError { log.add("\($0.failure == .cancelled)") }
        task.cancel()
        await task.finished()
        #expect(log.all == ["true"])
    }

    @Test func cancelThatStopsNothingDoesNothing() async {
        let task = service.GET()
        await task.response { _, _ in task.cancel() }.responseError { _ in log.add("error") }.finished()
        #expect(log.all.isEmpty)
    }

    @Test func cancellingTheAwaitingTaskCancelsTheRequest() async {
        let task = stubbed(reply: .status(200).delayed(by: .seconds(50))).1.GET()
        let waiter = Task { try await task.value }
        waiter.cancel()
        await expectFailure(.cancelled) { try await waiter.value }
        await expectFailure(.cancelled) { try await task.value }
    }

    @Test func theDeadlineHoldsAgainstMiddlewareThatIgnoresIt() async {
        struct Deaf: Middleware {
            let gate: Gate
            func send(_ request: Request, next: any Transport) async throws -> Response {
                try await Task { try await gate.wait() }.value
                return try await next.send(request)
            }
        }
        var service = service
        let gate = Gate()
        service.middleware = [Deaf(gate: gate)]
        await expectFailure(.timedOut, ".Timeout") {
            try await service.GET(options: [.Timeout(.milliseconds(20))]).value
        }
        gate.open()
    }
}
