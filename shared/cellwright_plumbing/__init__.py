"""What every service needs: private HTTP, logs, sealing, signed tokens, background work and address checks."""
