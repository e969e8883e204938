import Martlet
import MartletTesting
import Testing

private func fields(_ text: String) -> Request.Headers {
    let formatter = DateFormatter()
    (formatter.locale, formatter.timeZone) = (Locale(identifier: "en_US_POSIX"), TimeZone(identifier: "GMT"))
    formatter.dateFormat = "EEE, dd MMM yyyy HH:mm:ss 'GMT'"
    return text.split(separator: "|").reduce(into: Request.Headers()) { headers, line in
        let (name, value) = (String(line.prefix { $0 != ":" }), String(line.drop { $0 != ":" }.dropFirst()))
        // "@-60" stands for the date a minute ago.
        let date = value.hasPrefix(" @") ? Double(value.dropFirst(2)).map { formatter.string(from: Date() + $0) } : nil
        headers.add(name == "CC" ? "Cache-Control" : name, date ?? value)
    }
}

private func options(_ text: String) -> [Request.Option] { fields(text).map { .Header($0.name, $0.value) } }

/// RFC 9111, by section. Headers are written "Name: value|Name: value", with CC for Cache-Control.
@Suite(.bounded) struct CacheRuleTests {
    func isReused(_ reply: String, status: Int = 200, first: String = "", second: String = "") async throws -> Bool {
        var (stub, service) = stubbed(reply: .text("body", status: status, headers: fields(reply)))
        service.options = [.AcceptStatus(0...), .FollowRedirects(false)]
        _ = try await service.GET(options: options(first)).value
        let response = try await service.GET(options: options(second)).value
        #expect(response.data == "body".data && (response.source == .cache) == (stub.requests.count == 1))
        return response.source == .cache
    }

    @Test(arguments: [
        "CC: max-age=600", "CC: MaX-AgE=\"0600\"", "CC: private, x=\"max-age=0, no-store\", max-age=600",
        "CC: max-age=600|CC: max-age=0",
        "CC: max-age=99999999999999999999999", "CC: max-age=600, s-maxage=0", "CC: max-age=600|Expires: @-60",
        "Expires: @600",
        "Date: @-3000|Expires: @600", "CC: max-age=600|Age: 300", "CC: max-age=600|Age: -1",
        "CC: max-age=600|Age: 0, 7200",
        "CC: max-age=600|Date: junk", "CC: max-age=600, must-revalidate", "CC: max-age=600|Pragma: no-cache",
        "Expires: Thursday, 18-Aug-67 02:01:18 GMT", "Expires: Thu Aug  8 02:01:18 2950",
        "CC: max-age=600, no-store, must-understand",
    ])
    func fresh(reply: String) async throws { #expect(try await isReused(reply)) }

    @Test(arguments: [
        "", "Last-Modified: @-900000", "CC: public", "CC: max-age=0", "CC: max-age=-600", "CC: max-age=6a",
        "CC: max-age='600'",
        "CC: s-maxage=600", "CC: max-age=0|Expires: @600", "Expires: 0", "Expires: @-1",
        "Expires: Thu, 18 Aug 2950 02:01:18 AEST",
        "Expires: Thu, 18 Aug 50 02:01:18 GMT", "Date: @900|Expires: @600", "CC: max-age=600|Age: 600",
        "CC: max-age=600|Date: @-700",
        "CC: max-age=600|Age: 99999999999999999999", "CC: max-age=600, No-Cache", "CC: max-age=600|CC: no-store",
        "CC: max-age=600|Vary: A, *",
    ])
    func notReused(reply: String) async throws { #expect(try await !isReused(reply)) }

    @Test func statuses() async throws {
        for status in [203, 299, 301, 302, 404, 500, 599] {
            #expect(try await isReused("CC: max-age=600", status: status))
        }
        for status in [206, 428, 429, 431, 511] { #expect(try await !isReused("CC: max-age=600", status: status)) }
        #expect(try await !isReused("CC: max-age=600, must-understand", status: 599))
    }

    @Test(arguments: [
        ("CC: no-cache", false), ("Pragma: no-cache", false), ("CC: no-store", false), ("CC: max-age=0", false),
        ("CC: max-age=200", false), ("CC: max-age=500", true), ("CC: min-fresh=400", false),
        ("CC: min-fresh=100", true),
        ("CC: only-if-cached", true), ("Range: bytes=0-1", false), ("If-None-Match: x", false),
        ("traceparent: 1", true),
    ])
    func requestDirectives(request: String, reused: Bool) async throws {
        #expect(try await isReused("CC: max-age=600|Age: 300", second: request) == reused)
    }

    @Test func staleOnRequest() async throws {
        #expect(try await isReused("CC: max-age=1|Age: 100", second: "CC: max-stale"))
        #expect(try await isReused("CC: max-age=1|Age: 100", second: "CC: max-stale=500"))
        #expect(try await !isReused("CC: max-age=1|Age: 100", second: "CC: max-stale=50"))
        #expect(try await !isReused("CC: max-age=1, must-revalidate|Age: 100", second: "CC: max-stale"))
        #expect(try await !isReused("CC: max-age=600", first: "CC: no-store"))
        await expectFailure(.status, "504") { try await stubbed().1.GET(options: options("CC: only-if-cached")).value }
    }

    @Test(arguments: [
        ("A: 1", "a: 1", true), ("A: 1,2", "A: 1, 2", true), ("A: 1|C: 1", "A: 1|C: 2", false), ("A: 1", "A: 2", false),
        ("A: 1", "", false), ("", "A: ", false), ("A: 1|B: 1", "A: 1|B: 2", false),
        ("Authorization: a", "Authorization: a", true),
        ("Authorization: a", "Authorization: b", false), ("Authorization: a", "", false), ("", "Cookie: a=1", false),
        ("X-Api-Key: a", "X-Api-Key: b", false), ("Private-Token: a", "Private-Token: b", false),
    ])
    func varyAndCredentials(first: String, second: String, reused: Bool) async throws {
        #expect(try await isReused("CC: public, max-age=600|Vary: a, B", first: first, second: second) == reused)
    }

    @Test func variantsLiveSideBySide() async throws {
        let (stub, service) = stubbed()
        stub.on(.GET, "/") { .text($0.headers.map(\.value).joined(), headers: fields("CC: max-age=600|Vary: A")) }
        for text in ["A: 1", "A: 2", "X-Tenant: 3", "X-Tenant: 4"].flatMap({ [$0, "A: 1", $0] }) {
            #expect(try await service.GET(options: options(text)).value.text() == text.suffix(1))
        }
        #expect(stub.requests.count == 4)
    }

    @Test func aHitCarriesItsAgeAndNoHopByHopFields() async throws {
        let service = stubbed(
            reply: .text("body", headers: fields("CC: max-age=600|Age: 100|Connection: X-Hop|X-Hop: 1|X-End: 1"))
        ).1
        _ = try await service.GET("https://h.test/#a").value
        let (hit, head) = try await (service.GET().value, service.HEAD().value)
        #expect((100..<200).contains(Int(hit.headers["Age"] ?? "") ?? 0))
        #expect(hit.headers["X-Hop"] == nil && hit.headers["Connection"] == nil && hit.headers["X-End"] == "1")
        #expect(head.source == .cache && head.data.isEmpty)
        await expectFailure(.tooLarge) { try await service.GET(options: [.MaxResponseSize(1)]).value }
    }

    @Test(arguments: Wire.allCases) func a304GivesTheStoredBodyWithNewHeaders(wire: Wire) async throws {
        let (server, service) = try wire.connect()
        server.on(
            .GET, "/",
            reply: .text("body", headers: fields("ETag: \"1\"|Last-Modified: then|X-A: old|X-B: kept|Age: 900")),
            .status(304, headers: fields("ETag: W/\"1\"|X-A: new|CC: max-age=600|Content-Length: 0")))
        let responses = try await [service.GET().value, service.GET().value, service.GET().value]
        #expect(responses.map(\.source) == [.network, .revalidated, .cache])
        for response in responses.dropFirst() {
            #expect(
                response.statusCode == 200 && response.data == "body".data && response.headers["Content-Length"] == "4")
            #expect(response.headers["X-A"] == "new" && response.headers["X-B"] == "kept")
        }
        #expect(
            server.requests[1].headers["If-None-Match"] == "\"1\""
                && server.requests[1].headers["If-Modified-Since"] == "then")
    }

    @Test func other304s() async throws {
        let (stub, service) = stubbed()
        let foreign = Reply.status(304, headers: ["ETag": "2"])
        stub.on(
            .GET, "/", reply: .text("one", headers: ["ETag": "1"]), foreign, .text("two", headers: ["ETag": "2"]),
            foreign)
        #expect(try await [service.GET().value.text(), service.GET().value.text()] == ["one", "two"])
        #expect(try await service.GET(options: options("If-None-Match: 2")).value.statusCode == 304)
    }

    @Test(arguments: [("1", Response.Source.cache), ("2", .network)]) func headUpdatesOrInvalidates(
        tag: String, source: Response.Source
    ) async throws {
        let (stub, service) = stubbed(reply: .text("body", headers: ["ETag": "1"]))
        stub.on(.HEAD, "/", reply: .status(200, headers: fields("ETag: \(tag)|CC: max-age=600")))
        _ = try await (service.GET().value, service.HEAD().value)
        #expect(try await service.GET().value.source == source)
    }

    @Test(arguments: [
        ("max-age=1, stale-if-error=600", true), ("max-age=1, stale-if-error=10", false), ("max-age=1", false),
        ("max-age=1, stale-if-error=600, must-revalidate", false),
    ])
    func staleIfError(control: String, served: Bool) async throws {
        let (stub, service) = stubbed()
        stub.on(
            .GET, "/", reply: .text("body", headers: fields("CC: \(control)|Age: 100")), .status(503),
            .text("cut").cut(after: 1))
        _ = try await service.GET().value
        for _ in 0..<2 { #expect((try? await service.GET().value.text()) == (served ? "body" : nil)) }
    }

    @Test func aFailureOrAnUnrelatedHeadKeepsNoWrongBody() async throws {
        let (stub, service) = stubbed()
        let offline: [Request.Option] = [.CachePolicy(.returnCacheDataDontLoad)]
        stub.on(.GET, "/", reply: .text("good"), .status(503, headers: fields("CC: private")))
        stub.on(.HEAD, "/", reply: .status(200, headers: ["ETag": "new"]))
        for _ in 0..<2 { await service.GET().finished() }
        #expect(try await service.GET(options: offline).value.text() == "good")
        await service.HEAD().finished()
        await expectFailure(.notCached) { try await service.GET(options: offline).value }
    }

    @Test func unsafeMethodsInvalidate() async throws {
        let (stub, service) = stubbed(reply: .text("body", headers: fields("CC: max-age=600")))
        let urls = ["/a", "/b", "/c", "https://other.test/d"]
        func sources() async throws -> [Response.Source] {
            var sources: [Response.Source] = []
            for url in urls { sources.append(try await service.GET(url, options: options("Cookie: a=1")).value.source) }
            return sources
        }
        _ = try await sources()
        stub.on(.DELETE, "/a", reply: .status(500))
        await service.DELETE("/a").finished()
        await service.OPTIONS("/a").finished()
        #expect(try await sources() == [.cache, .cache, .cache, .cache])
        stub.on(
            .init("BREW"), "/a",
            reply: .status(201, headers: fields("Location: b|Content-Location: /c|Location: https://other.test/d")))
        _ = try await service.request(.init("BREW"), "/a").value
        #expect(try await sources() == [.network, .network, .network, .cache])
    }

    @Test func aReplyInFlightDuringAnInvalidationIsNotStored() async throws {
        let ((stub, service), gate) = (stubbed(), Gate())
        stub.on(.GET, "/") { _ in
            try await gate.wait()
            return .text("old", headers: fields("CC: max-age=600"))
        }
        let early = service.GET()
        try await eventually { stub.requests.count == 1 }
        _ = try await service.PUT().value
        gate.open()
        _ = try await early.value
        #expect(try await service.GET().value.source == .network)
    }
}
