extension Endpoint {
    /// Reads the body as an image.
    public func decode(_ response: Response) throws -> Output where Output == ResponseImage {
        try _decodeByLabel(response) ?? response.image()
    }
}
