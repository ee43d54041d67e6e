package evaluation

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/result"
)

const (
	// newestShare is tested by a split by date: enough to measure on, while most samples still train.
	newestShare = 0.2
	// maxPeriods is how many periods a curve may have before longer ones are taken.
	maxPeriods = 24
	// notableShift is a change in the share of malware, from training to test, that moves top-1 and F1 as much as drift may.
	notableShift = 0.2
)

func (c study) planByDate(plan *splitPlan) error {
	dates := slice.Map(c.Entries, func(e corpus.Entry) time.Time { return e.Date })
	if undated := slices.IndexFunc(dates, time.Time.IsZero); undated >= 0 {
		return fmt.Errorf("a split by date needs a label CSV that gives every sample a date, and %s has none", c.Entries[undated].Path)
	}
	cutoff, ok := eval.Cutoff(dates, newestShare)
	if !ok {
		return errors.New("a split by date needs two different dates")
	}
	train, test := slice.Partition(c.All(), func(i int) bool { return !dates[i].Before(cutoff) })
	folds := []fold{{train: train, test: test, repeat: 1, number: 1}}
	plan.repeats = [][]fold{folds}

	plan.note("trained on the %d samples from before %s, and tested on the %d since", len(train), cutoff.Format(time.DateOnly), len(test))
	if shared := crossing(c.Groups, folds); shared > 0 {
		plan.note("%d test samples share a group with an older sample in training", shared)
	}
	if future := c.Where(func(i int) bool { return dates[i].After(time.Now()) }); len(future) > 0 {
		plan.note("some dates lie in the future, as forged timestamps do: %d, such as %s", len(future), dates[future[0]].Format(time.DateOnly))
	}
	before := c.malwareShare(train)
	since := c.malwareShare(test)
	if math.Abs(since-before) > notableShift {
		plan.note("malware is %.0f%% of the training samples and %.0f%% of the test samples, so a model may tell them apart by age alone", 100*before, 100*since)
	}
	return nil
}

func (c study) malwareShare(members []int) float64 {
	malware, _ := c.countKinds(members)
	return eval.Share(malware, len(members))
}

// A calendar returns the period that a date lies in, with only its name and start.
type calendar func(time.Time) result.Period

func dayOf(t time.Time) result.Period {
	return result.Period{Name: t.Format(time.DateOnly), Start: time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)}
}

func monthOf(t time.Time) result.Period {
	return result.Period{Name: t.Format("2006-01"), Start: firstOfMonth(t.Year(), t.Month())}
}

func quarterOf(t time.Time) result.Period {
	quarter := (t.Month() - 1) / 3
	return result.Period{Name: fmt.Sprintf("%d-Q%d", t.Year(), quarter+1), Start: firstOfMonth(t.Year(), 3*quarter+1)}
}

func yearOf(t time.Time) result.Period {
	return result.Period{Name: t.Format("2006"), Start: firstOfMonth(t.Year(), time.January)}
}

func firstOfMonth(year int, month time.Month) time.Time {
	return time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
}

// divideTime returns the places of the dates in each period. It takes days only for dates within one month,
// and otherwise the shortest periods of which there are not too many.
func divideTime(dates []time.Time) map[result.Period][]int {
	group := func(periodOf calendar) map[result.Period][]int {
		periods := map[result.Period][]int{}
		for at, date := range dates {
			period := periodOf(date.UTC())
			periods[period] = append(periods[period], at)
		}
		return periods
	}
	months := group(monthOf)
	if len(months) == 1 {
		return group(dayOf)
	}
	if len(months) <= maxPeriods {
		return months
	}
	if quarters := group(quarterOf); len(quarters) <= maxPeriods {
		return quarters
	}
	return group(yearOf)
}

// scoreDrift takes a prediction for each of the entries tested.
func (c study) scoreDrift(tested []int, predictions []result.Prediction) *result.Drift {
	members := divideTime(slice.Map(tested, func(i int) time.Time { return c.Entries[i].Date }))
	periods := slices.SortedFunc(maps.Keys(members), func(a, b result.Period) int { return a.Start.Compare(b.Start) })
	for n, period := range periods {
		periods[n] = c.scorePeriod(period, slice.Pick(predictions, members[period]))
	}
	if slices.ContainsFunc(periods, func(p result.Period) bool { return p.Malware+p.Benign < fewSamples }) {
		return &result.Drift{Periods: periods, Top1Area: unknownRate(), F1Area: unknownRate()} // one sample would weigh as much as a full period
	}
	top1 := slice.Map(periods, func(p result.Period) float64 { return p.Top1 })
	f1 := slice.Map(periods, func(p result.Period) float64 { return float64(p.F1) })
	return &result.Drift{Periods: periods, Top1Area: result.Rate(eval.AUT(top1)), F1Area: result.Rate(eval.AUT(f1))}
}

func (c study) scorePeriod(period result.Period, predictions []result.Prediction) result.Period {
	malware := slice.Filter(predictions, c.isMalware)
	benign := slice.Filter(predictions, c.isBenign)
	period.Malware = len(malware)
	period.Benign = len(benign)
	period.Top1 = share(predictions, result.Prediction.Right)
	period.FPR = rate(benign, c.isGuessedMalware)
	period.TPR = unknownRate()
	period.F1 = unknownRate()
	if c.Benign >= 0 {
		period.TPR = rate(malware, c.isGuessedMalware)
	}
	if len(malware) > 0 && len(benign) > 0 {
		found := slice.Count(malware, c.isGuessedMalware)
		flagged := slice.Count(predictions, c.isGuessedMalware)
		period.F1 = result.Rate(eval.Share(2*found, len(malware)+flagged))
	}
	return period
}
