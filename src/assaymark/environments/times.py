"""Days and times, written so that an agent need not work out a weekday."""

from datetime import date, timedelta

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def dated(day: date) -> str:
    """Write a date after its weekday, which no locale changes.

    Examples:
        >>> dated(date(2027, 1, 4))
        'Mon 2027-01-04'
    """
    return f"{_WEEKDAYS[day.weekday()]} {day.year}-{day.month:02}-{day.day:02}"


def weekday_from(day: date) -> date:
    """Give the day itself, or the Monday after it if it falls on a weekend."""
    return day + timedelta(7 - day.weekday()) if day.weekday() > 4 else day


def clock(*minutes: int) -> str:
    """Write minutes from midnight as a time of day, or two of them as a range.

    Examples:
        >>> clock(545), clock(480, 990)
        ('09:05', '08:00-16:30')
    """
    return "-".join(f"{time // 60:02}:{time % 60:02}" for time in minutes)
