extension WebService {
    /// A sequence that sends several requests. `make` gets a service whose errors are not mapped, so that it can
    /// recover from some; only those that end the sequence are.
    func sequence<Element>(_ make: (WebService) -> ServiceSequence<Element>) -> ServiceSequence<Element> {
        var unmapped = self
        unmapped.mapError = nil
        return make(unmapped).mappingErrors(by: mapError)
    }
}
