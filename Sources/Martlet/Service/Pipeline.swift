import Foundation

/// The stages that a request passes through, once on its way down and once on its way back.
struct Pipeline: Sendable {
    /// Whether a request may begin on the caller's thread.
    let startsInline: Bool
    /// Not nil in the pipeline of a download, which serves that one task.
    let download: Download?
    /// The outermost stage, with all that lies beneath it.
    let top: any Transport

    /// Of the request, only its middleware and its download affect the pipeline, so requests that have neither can
    /// share one.
    init(_ service: WebService, for request: Request) {
        let source = service.dataTaskSource.map(DataSourceTransport.init)
        let transport: any Transport = source ?? service.transport
        let keys = KeyRule(
            transport: transport, ignoredHeaders: service.cache?.ignoredHeaders ?? [], language: service.language)
        let middleware = service.middleware + request.middleware + (service.environment?.middleware ?? [])
        let network = service.networkMiddleware
        let download = request.downloadDestination.map { Download(to: $0, method: request.method, keys: keys) }

        let above: [(any Middleware)?] = [download.map(Download.Commit.init), StatusCheck(coding: service.coding)]
        let below: [(any Middleware)?] = [
            download.map(Download.Save.init),
            Redirects(),
            service.cookies.map(CookieHandling.init),
            Sharing(flights: service.flights, keys: keys, hasNetworkMiddleware: !network.isEmpty),
            // A user's session has its own cache, which applies the cache policy itself.
            source == nil ? Caching(cache: service.cache, keys: keys) : nil,
            network.isEmpty ? nil : NetworkMiddleware(stages: network, coding: service.coding),
        ]
        top = TransportCheck(transport: transport).wrapped(in: below.compactMap { $0 })
            .wrapped(inUsers: middleware, check: RequestCheck(coding: service.coding))
            .wrapped(in: above.compactMap { $0 })
        startsInline =
            download == nil && transport.canStartInline && (middleware + network).allSatisfy(\.canStartInline)
        self.download = download
    }
}
