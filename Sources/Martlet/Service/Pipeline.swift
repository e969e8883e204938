import Foundation

/// The way of every request: the one list of stages, and then the status check.
struct Pipeline: Sendable {
    /// Both lists are outermost first.
    let middleware: [any Middleware]
    let networkMiddleware: [any Middleware]
    let cookies: CookieJar?
    let flights: Sharing.Flights
    /// Nil leaves out the cache's stage altogether.
    let caching: Caching?
    let keys: KeyRule
    let transport: any Transport
    let coding: JSONCoding

    func plan(for request: Request) -> Launch.Plan {
        let run: @Sendable (Request) async throws -> Response
        if request.wantsStream {
            run = runLive
        } else {
            // These stages keep nothing of a request, so one stack serves every request with this plan.
            let top: any Transport = stages(isLive: false, download: nil, keeper: nil)
            run = { [coding] request in try await Self.accept(top.send(request), to: request, coding: coding) }
        }
        let allowsInline = (middleware + networkMiddleware).allSatisfy(\.canStartInline) && transport.canStartInline
        return Launch.Plan(startsInline: allowsInline && request.downloadDestination == nil, run: run)
    }

    @Sendable
    private func runLive(_ request: Request) async throws -> Response {
        guard let destination = request.downloadDestination else { return try await exchange(request, download: nil) }
        return try await Download.run(request, to: destination, keys: keys) {
            try await exchange(request, download: $0)
        }
    }

    private func exchange(_ original: Request, download: Download?) async throws -> Response {
        var request = original
        let keeper = LiveBodyKeeper()
        request.context[LiveBodyKeeper.self] = keeper
        defer { keeper.close() }
        let top: any Transport = stages(isLive: true, download: download, keeper: keeper)
        return try await Self.accept(top.send(request), to: request, coding: coding)
    }

    /// The status check.
    nonisolated(nonsending) private static func accept(
        _ received: consuming Response, to request: Request, coding: JSONCoding
    ) async throws
        -> Response
    {
        var response = received
        response.label(request: request, coding: coding)
        if response.mustBeCollected(for: request) { response = try await response.collected() }
        try response.checkStatus(for: request)
        return response
    }

    private func stages(isLive: Bool, download: Download?, keeper: LiveBodyKeeper?) -> any Transport {
        var top: any Transport = Exit(transport: transport, keeper: keeper, coding: coding)
        var keeper: LiveBodyKeeper? = keeper
        func add(_ stage: any Middleware) { top = Layer(middleware: stage, next: top, keeper: keeper) }

        // From the transport upwards.
        if !networkMiddleware.isEmpty {
            if isLive { add(LiveBodies()) }
            if download != nil { add(WireMeter()) }
            add(NetworkStages(stages: networkMiddleware, keeper: keeper, coding: coding))
        }
        if let caching { add(caching) }
        add(Sharing(flights: flights, keys: keys, hasNetworkMiddleware: !networkMiddleware.isEmpty))
        if let cookies { add(CookieHandling(jar: cookies)) }
        add(Redirects())
        if let download {
            // From here on the body is in a file, which the download itself keeps.
            keeper = nil
            add(download)
        }
        add(Entrance(coding: coding))
        for stage in middleware.reversed() { add(stage) }
        return top
    }
}
