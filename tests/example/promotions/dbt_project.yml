name: promotions
profile: promotions
flags: {send_anonymous_usage_stats: false}
