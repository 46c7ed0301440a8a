rate = 10


class Spreads:
    def embed(self, X):
        return X.std(axis=2)


model = Spreads()
