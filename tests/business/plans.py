PLANS = [
    {"id": "free", "concurrency": 1, "max_duration_s": 600, "monthly_hours": 1, "seats": 3, "retention_days": 7},
    {"id": "team", "concurrency": 3, "monthly_hours": 10, "price_cents": 2000},
    {"id": "pro", "concurrency": 10, "monthly_hours": 100, "price_cents": 9900, "overage_cents_per_hour": 12},
]
